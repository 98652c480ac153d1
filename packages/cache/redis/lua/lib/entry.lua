-- An entry's transitions. Its fields are those of entry-line.ts, in snake_case. A score stays text, to
-- keep all 17 digits, and so does JSON.

local Call = require 'call'
local now = Call.now

local Entry = {}

function Entry.is_expired(entry)
  return entry.expires_at_ms > 0 and entry.expires_at_ms <= now()
end

function Entry.has_receipt(entry, receipt)
  return receipt == entry.lease .. entry.generation
end

function Entry.is_leased_with(entry, receipt)
  return entry.phase == 'leased' and Entry.has_receipt(entry, receipt)
end

function Entry.enter(entry, phase, due_at_ms)
  entry.phase, entry.due_at_ms = phase, due_at_ms
  if phase ~= 'leased' then entry.expired_in_lease = 0 end
  if phase ~= 'removing' then entry.leased_until_ms = 0 end
end

local function of_reschedule(entry, name)
  return string.match(entry.reschedule, '"' .. name .. '":([^,}]+)')
end

function Entry.awaits_reschedule(entry)
  return entry.reschedule ~= 'null' and tonumber(of_reschedule(entry, 'count')) > entry.rescheduled
end

-- Every way back into the queue leads through here, so that none can forget a reschedule.
function Entry.requeue(entry)
  if Entry.awaits_reschedule(entry) then
    if entry.locked_until_ms == FOREVER_MS then entry.attempt = 0 end
    entry.rescheduled, entry.death = tonumber(of_reschedule(entry, 'count')), 'null'
    entry.score = of_reschedule(entry, 'score')
    entry.locked_until_ms = tonumber(of_reschedule(entry, 'lockedUntilMs'))
  end
  if entry.death ~= 'null' then
    Entry.enter(entry, 'dying', now())
  elseif entry.locked_until_ms > 0 and entry.locked_until_ms > now() then
    Entry.enter(entry, 'locked', entry.locked_until_ms)
  else
    Entry.enter(entry, 'ready', 0)
  end
end

function Entry.mark_for_removal(entry)
  if entry.phase == 'leased' then entry.leased_until_ms = entry.due_at_ms end
  Entry.enter(entry, 'removing', now() + REMOVAL_GRACE_MS)
end

function Entry.cancel_removal(entry)
  if entry.leased_until_ms > 0 then Entry.enter(entry, 'leased', entry.leased_until_ms) else Entry.requeue(entry) end
end

function Entry.stamp_of(entry)
  return string.sub(entry.trail, 1, STAMP_LENGTH)
end

-- Records a change that storage must come to hold. One batch is one step, however often it names
-- the message.
function Entry.take_step(entry, stamp)
  if Entry.stamp_of(entry) == stamp then return end
  entry.version = entry.version + 1
  entry.trail = string.sub(stamp .. entry.trail, 1, STAMP_LENGTH * TRAIL_STEPS)
end

-- Whoever runs the script has the first turn to move it to the log. `reason` is JSON.
function Entry.mark_for_dead_letter(entry, cause, reason)
  entry.locked_until_ms, entry.death = FOREVER_MS, '{"cause":"' .. cause .. '","reason":' .. reason .. '}'
  Entry.enter(entry, 'dying', now() + REMOVAL_GRACE_MS)
end

function Entry.is_last_attempt(entry, settings)
  return entry.attempt >= (settings.max_attempts or math.huge)
end

function Entry.give_up(entry, settings, reason)
  if settings.on_max_attempts ~= 'park' then return Entry.mark_for_dead_letter(entry, 'max_attempts', reason) end
  entry.locked_until_ms = FOREVER_MS
  Entry.requeue(entry)
end

return Entry
