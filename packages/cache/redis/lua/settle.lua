-- Acks and nacks. An empty receipt, score or breakpoint means that none was given.
-- Item: id, receipt, outcome, remove flag, dead-letter flag, reason, score, lock, breakpoint.

local stamp = parameters()

local function count(entry, outcome)
  if outcome == 'ack' then
    entry.acks, entry.consecutive_acks = entry.acks + 1, entry.consecutive_acks + 1
    entry.consecutive_nacks, entry.attempt = 0, 0
  else
    entry.nacks, entry.consecutive_nacks = entry.nacks + 1, entry.consecutive_nacks + 1
    entry.consecutive_acks = 0
  end
end

return for_each_item(function(queue, _, entry, item)
  if not entry then return false end
  local receipt, outcome, remove, dead_letter, reason, score, lock_ms, breakpoint =
    unpack(fields_of(item))
  local settled_as = remove == '1' and 'remove' or outcome
  if entry.phase ~= 'leased' then
    return is_receipt_of(entry, receipt) and entry.settled_as == settled_as
  end
  if receipt ~= '' and not is_receipt_of(entry, receipt) then return false end

  take_step(entry, stamp)
  count(entry, outcome)
  -- After someone else's settle, the holder's own must not pass for a repeat.
  entry.settled_as = receipt == '' and '' or settled_as
  entry.locked_until = lock_ms == '0' and 0 or now() + lock_ms
  entry.score = score == '' and int(now() + lock_ms) or score
  if breakpoint ~= '' then entry.breakpoint = breakpoint end
  requeue(entry)
  if remove == '1' then
    condemn(entry)
  elseif dead_letter == '1' then
    kill(entry, 'requested', reason)
  elseif outcome == 'nack' and is_last_attempt(entry, queue.settings) then
    give_up(entry, queue.settings, reason)
  end
  save(queue, entry)
  return true
end)
