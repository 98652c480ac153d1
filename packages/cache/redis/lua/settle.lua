-- Acks and nacks. An empty receipt, score or breakpoint means that none was given.
-- Item: id, outcome, label, queue lock, receipt, remove flag, dead-letter flag, reason, lock,
-- default lock, jitter, score if locked, score if ready, breakpoint.

local Call = require 'call'
local Entry = require 'entry'
local Flow = require 'flow'
local Items = require 'items'
local Queue = require 'queue'
local Text = require 'text'
local now, int, NUMBER = Call.now, Text.int, Text.NUMBER

local ITEM_PATTERN = Text.pattern_of(13)

local stamp = Call.parameters()

local function record(entry, outcome)
  entry.timeouts = 0
  if outcome == 'ack' then
    entry.acks, entry.consecutive_acks = entry.acks + 1, entry.consecutive_acks + 1
    entry.consecutive_nacks, entry.attempt, entry.used_at_ms = 0, 0, now()
  else
    entry.nacks, entry.consecutive_nacks = entry.nacks + 1, entry.consecutive_nacks + 1
    entry.consecutive_acks = 0
  end
end

local function implied_lock(entry, outcome, settings, default_lock_ms, jitter)
  if outcome == 'ack' then return settings.interval_ms or 0 end
  if not settings.backoff_ms then return NUMBER[default_lock_ms] end
  local backoff = settings.backoff_ms * 2 ^ (entry.attempt - 1)
  return math.ceil(math.min(backoff, settings.backoff_max_ms) * jitter)
end

return Items.for_each(function(queue, _, entry, item)
  if not entry then return false end
  local outcome, label, queue_lock_ms, receipt, remove, dead_letter, reason, lock_ms, default_lock_ms,
    jitter, score_if_locked, score_if_ready, breakpoint = string.match(item, ITEM_PATTERN)
  local settled_as = remove == '1' and 'remove' or outcome
  if entry.phase ~= 'leased' then
    return Entry.has_receipt(entry, receipt) and entry.settled_as == settled_as
  end
  if receipt ~= '' and not Entry.has_receipt(entry, receipt) then return false end

  Entry.take_step(entry, stamp)
  record(entry, outcome)
  Queue.count(queue, outcome, label)
  -- After someone else's settle, the holder's own must not pass for a repeat.
  entry.settled_as = receipt == '' and '' or settled_as
  lock_ms = lock_ms == '0' and implied_lock(entry, outcome, queue.settings, default_lock_ms, jitter)
    or NUMBER[lock_ms]
  entry.locked_until_ms, entry.score = 0, score_if_ready
  if lock_ms > 0 then
    entry.locked_until_ms = now() + lock_ms
    entry.score = score_if_locked == '' and int(entry.locked_until_ms) or score_if_locked
  end
  if breakpoint ~= '' then entry.breakpoint = breakpoint end
  Flow.lock(queue, queue_lock_ms)

  local is_rescheduled = Entry.awaits_reschedule(entry)
  Entry.requeue(entry)
  if is_rescheduled then
    -- A change made during the run gets one more, whatever came of this one.
  elseif remove == '1' then
    Entry.mark_for_removal(entry)
  elseif dead_letter == '1' then
    Entry.mark_for_dead_letter(entry, 'requested', reason)
  elseif outcome == 'nack' and Entry.is_last_attempt(entry, queue.settings) then
    Entry.give_up(entry, queue.settings, reason)
  end
  Queue.save(queue, entry)
  return true
end)
