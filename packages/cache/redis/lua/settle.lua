-- Acks and nacks. An empty receipt, score, slot or breakpoint means that none was given.
-- Item: id, outcome, label, queue lock, prefix lock, receipt, ending, reason, last reason, lock, lock's end,
-- default lock, jitter, slot, its schedule, score if locked, score if ready, breakpoint. The ending
-- is `remove`, `dead_letter`, `park` or empty.

local Call = require 'call'
local Entry = require 'entry'
local Flow = require 'flow'
local Items = require 'items'
local Queue = require 'queue'
local Schedule = require 'schedule'
local Text = require 'text'
local now, int, NUMBER = Call.now, Text.int, Text.NUMBER

local ITEM_PATTERN = Text.pattern_of(17)

local stamp = Call.parameters()

local function record(entry, outcome, reason)
  entry.timeouts = 0
  if outcome == 'ack' then
    entry.acks, entry.consecutive_acks = entry.acks + 1, entry.consecutive_acks + 1
    entry.consecutive_nacks, entry.attempt = 0, 0
    entry.used_at_ms, entry.acked_at_ms = now(), 'null'
  else
    entry.nacks, entry.consecutive_nacks = entry.nacks + 1, entry.consecutive_nacks + 1
    entry.consecutive_acks, entry.nacked_at_ms, entry.last_reason = 0, now(), reason
  end
end

local function implied_lock(entry, outcome, settings, default_lock_ms, jitter)
  if outcome == 'ack' then return settings.interval_ms or 0 end
  if not settings.backoff_ms then return NUMBER[default_lock_ms] end
  local backoff = settings.backoff_ms * 2 ^ (entry.attempt - 1)
  return math.ceil(math.min(backoff, settings.backoff_max_ms) * jitter)
end

-- The first slot after now, and after the one just run. For a cron expression the caller must offer it.
local function next_slot(entry, key, offered_at, offered_for)
  if offered_for == key and NUMBER[offered_at] > entry.slot_at_ms then return NUMBER[offered_at] end
  return Schedule.first_slot_after(entry, math.max(now(), entry.slot_at_ms))
end

return Items.for_each(function(queue, _, entry, item)
  if not entry or entry.lacks_slot then return false end
  local outcome, label, queue_lock_ms, prefix_lock_ms, receipt, ending, reason, last_reason, lock_ms,
    lock_until_ms, default_lock_ms, jitter, slot_at, slot_of, score_if_locked, score_if_ready, breakpoint =
    string.match(item, ITEM_PATTERN)
  local settled_as = ending == 'remove' and 'remove' or outcome
  if entry.phase ~= 'leased' then
    return Entry.has_receipt(entry, receipt) and entry.settled_as == settled_as
  end
  if receipt ~= '' and not Entry.has_receipt(entry, receipt) then return false end

  local is_rescheduled = Entry.awaits_reschedule(entry)
  local lock_end = Entry.own_lock_end(lock_ms, lock_until_ms)
  local schedule_key = outcome == 'ack' and ending == '' and not (lock_end or is_rescheduled) and Schedule.key_of(entry)
  if schedule_key then
    lock_end = next_slot(entry, schedule_key, slot_at, slot_of)
    entry.lacks_slot = not lock_end
    if entry.lacks_slot then return false end
    entry.slot_at_ms, entry.slot_of = lock_end, schedule_key
  elseif outcome == 'ack' then
    entry.slot_at_ms, entry.slot_of = 0, Schedule.NONE
  end

  Entry.take_step(entry, stamp)
  record(entry, outcome, last_reason)
  Queue.count(queue, outcome, label)
  -- After someone else's settle, the holder's own must not pass for a repeat.
  entry.settled_as = receipt == '' and '' or settled_as
  if not lock_end then
    local implied_ms = implied_lock(entry, outcome, queue.settings, default_lock_ms, jitter)
    lock_end = implied_ms > 0 and now() + implied_ms
  end
  entry.locked_until_ms, entry.score = lock_end or 0, score_if_ready
  if lock_end then entry.score = score_if_locked == '' and int(lock_end) or score_if_locked end
  if breakpoint ~= '' then entry.breakpoint = breakpoint end
  Flow.lock(queue, queue_lock_ms, prefix_lock_ms)

  Entry.requeue(entry)
  if is_rescheduled then
    -- A change made during the run gets one more, whatever came of this one.
  elseif ending == 'remove' then
    Entry.mark_for_removal(entry, Entry.memory(queue.settings))
  elseif ending == 'dead_letter' then
    Entry.mark_for_dead_letter(entry, 'requested', reason)
  elseif ending == 'park' then
    entry.put_off = Entry.PARKED
    Entry.park(entry)
  elseif outcome == 'nack' and Entry.is_last_attempt(entry, queue.settings) then
    Entry.give_up(entry, queue.settings, reason)
  end
  Queue.save(queue, entry)
  return true
end)
