-- Acks and nacks. An empty receipt, score or breakpoint means that none was given.
-- Item: id, outcome, label, queue lock, receipt, remove flag, dead-letter flag, reason, lock, jitter,
-- score if locked, score if ready, breakpoint.

local ITEM_PATTERN = pattern_of(12)

local stamp = parameters()

local function record(entry, outcome)
  if outcome == 'ack' then
    entry.acks, entry.consecutive_acks = entry.acks + 1, entry.consecutive_acks + 1
    entry.consecutive_nacks, entry.attempt, entry.used_at = 0, 0, now()
  else
    entry.nacks, entry.consecutive_nacks = entry.nacks + 1, entry.consecutive_nacks + 1
    entry.consecutive_acks = 0
  end
end

local function default_lock(entry, outcome, settings, jitter)
  if outcome == 'ack' then return settings.interval_ms or 0 end
  if not settings.backoff_ms then return 0 end
  local backoff = settings.backoff_ms * 2 ^ (entry.attempt - 1)
  return math.ceil(math.min(backoff, settings.backoff_max_ms or DEFAULT_BACKOFF_MAX_MS) * jitter)
end

return for_each_item(function(queue, _, entry, item)
  if not entry then return false end
  local outcome, label, queue_lock_ms, receipt, remove, dead_letter, reason, lock_ms, jitter,
    score_if_locked, score_if_ready, breakpoint = string.match(item, ITEM_PATTERN)
  local settled_as = remove == '1' and 'remove' or outcome
  if entry.phase ~= 'leased' then
    return is_receipt_of(entry, receipt) and entry.settled_as == settled_as
  end
  if receipt ~= '' and not is_receipt_of(entry, receipt) then return false end

  take_step(entry, stamp)
  record(entry, outcome)
  count(queue, outcome, label)
  -- After someone else's settle, the holder's own must not pass for a repeat.
  entry.settled_as = receipt == '' and '' or settled_as
  lock_ms = lock_ms == '0' and default_lock(entry, outcome, queue.settings, jitter) or NUMBER[lock_ms]
  entry.locked_until, entry.score = 0, score_if_ready
  if lock_ms > 0 then
    entry.locked_until = now() + lock_ms
    entry.score = score_if_locked == '' and int(entry.locked_until) or score_if_locked
  end
  if breakpoint ~= '' then entry.breakpoint = breakpoint end
  lock_queue(queue, queue_lock_ms)

  local is_rescheduled = awaits_reschedule(entry)
  requeue(entry)
  if is_rescheduled then
    -- A change made during the run gets one more, whatever came of this one.
  elseif remove == '1' then
    condemn(entry)
  elseif dead_letter == '1' then
    kill(entry, 'requested', reason)
  elseif outcome == 'nack' and is_last_attempt(entry, queue.settings) then
    give_up(entry, queue.settings, reason)
  end
  save(queue, entry)
  return true
end)
