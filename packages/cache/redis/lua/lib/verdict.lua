-- Applies an ack or a nack to an entry. An item is the receipt, and then the terms, which most of a batch
-- share. An empty receipt, score, slot or breakpoint means that none was given.

local Call = require 'call'
local Entry = require 'entry'
local Flow = require 'flow'
local Queue = require 'queue'
local Schedule = require 'schedule'
local Text = require 'text'
local now, int, NUMBER = Call.now, Text.int, Text.NUMBER

local Verdict = {}

local TERMS_PATTERN = Text.pattern_of(16)

-- `ending` is `remove`, `dead_letter`, `park` or empty.
local TERMS = Text.memo(function(text)
  local terms = {}
  terms.outcome, terms.label, terms.queue_lock_ms, terms.prefix_lock_ms, terms.ending, terms.reason, terms.last_reason,
    terms.lock_ms, terms.lock_until_ms, terms.default_lock_ms, terms.jitter, terms.slot_at, terms.slot_of,
    terms.score_if_locked, terms.score_if_ready, terms.breakpoint = string.match(text, TERMS_PATTERN)
  return terms
end)

local function record(entry, terms)
  entry.timeouts = 0
  if terms.outcome == 'ack' then
    entry.acks, entry.consecutive_acks = entry.acks + 1, entry.consecutive_acks + 1
    entry.consecutive_nacks, entry.attempt = 0, 0
    entry.used_at_ms, entry.acked_at_ms = now(), 'null'
  else
    entry.nacks, entry.consecutive_nacks = entry.nacks + 1, entry.consecutive_nacks + 1
    entry.consecutive_acks, entry.nacked_at_ms, entry.last_reason = 0, now(), terms.last_reason
  end
end

local function implied_lock(entry, terms, settings)
  if terms.outcome == 'ack' then return settings.interval_ms or 0 end
  if not settings.backoff_ms then return NUMBER[terms.default_lock_ms] end
  local backoff = settings.backoff_ms * 2 ^ (entry.attempt - 1)
  return math.ceil(math.min(backoff, settings.backoff_max_ms) * terms.jitter)
end

-- The first slot after now, and after the one just run. For a cron expression the caller must offer it.
local function next_slot(entry, key, terms)
  if terms.slot_of == key and NUMBER[terms.slot_at] > entry.slot_at_ms then return NUMBER[terms.slot_at] end
  return Schedule.first_slot_after(entry, math.max(now(), entry.slot_at_ms))
end

local function carry_out_ending(entry, terms, settings)
  if terms.ending == 'remove' then
    Entry.mark_for_removal(entry, Entry.memory(settings))
  elseif terms.ending == 'dead_letter' then
    Entry.mark_for_dead_letter(entry, 'requested', terms.reason)
  elseif terms.ending == 'park' then
    entry.put_off = Entry.PARKED
    Entry.park(entry)
  elseif terms.outcome == 'nack' and Entry.is_last_attempt(entry, settings) then
    Entry.give_up(entry, settings, terms.reason)
  end
end

-- Returns whether it applied. An ack that lacks its cron slot sets `lacks_slot` on the entry, and does not.
function Verdict.apply(queue, entry, item, stamp)
  if not entry or entry.lacks_slot then return false end
  local tab = string.find(item, '\t', 1, true)
  local receipt, terms = string.sub(item, 1, tab - 1), TERMS[string.sub(item, tab + 1)]
  local settled_as = terms.ending == 'remove' and 'remove' or terms.outcome
  if entry.phase ~= 'leased' then
    return Entry.has_receipt(entry, receipt) and entry.settled_as == settled_as
  end
  if receipt ~= '' and not Entry.has_receipt(entry, receipt) then return false end

  local is_rescheduled = Entry.awaits_reschedule(entry)
  local lock_end = Entry.own_lock_end(terms.lock_ms, terms.lock_until_ms)
  local schedule_key = terms.outcome == 'ack' and terms.ending == '' and not (lock_end or is_rescheduled) and Schedule.key_of(entry)
  if schedule_key then
    lock_end = next_slot(entry, schedule_key, terms)
    entry.lacks_slot = not lock_end
    if entry.lacks_slot then return false end
    entry.slot_at_ms, entry.slot_of = lock_end, schedule_key
  elseif terms.outcome == 'ack' then
    entry.slot_at_ms, entry.slot_of = 0, Schedule.NONE
  end

  Entry.take_step(entry, stamp)
  record(entry, terms)
  Queue.count(queue, terms.outcome, terms.label)
  -- After someone else's settle, the holder's own must not pass for a repeat.
  entry.settled_as = receipt == '' and '' or settled_as
  if not lock_end then
    local implied_ms = implied_lock(entry, terms, queue.settings)
    lock_end = implied_ms > 0 and now() + implied_ms
  end
  entry.locked_until_ms, entry.score = lock_end or 0, terms.score_if_ready
  if lock_end then entry.score = terms.score_if_locked == '' and int(lock_end) or terms.score_if_locked end
  if terms.breakpoint ~= '' then entry.breakpoint = terms.breakpoint end
  Flow.lock(queue, terms.queue_lock_ms, terms.prefix_lock_ms)

  Entry.requeue(entry)
  -- A change made during the run gets one more, whatever came of this one.
  if not is_rescheduled then carry_out_ending(entry, terms, queue.settings) end
  Queue.save(queue, entry)
  return true
end

return Verdict
