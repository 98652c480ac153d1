-- Ends the leases and locks whose time is up.

local Entry = require 'entry'
local Queue = require 'queue'

local TakeBack = {}

local function lock_type_of(entry)
  return entry.consecutive_nacks > 0 and 'lock_nack' or entry.consecutive_acks > 0 and 'lock_ack' or 'delay'
end

-- Returns how many it took back from the phase, and whether it left any.
function TakeBack.ended(queue, phase, stamp, limit)
  local entries, has_more = Queue.due_entries(queue, phase, limit)
  for _, entry in ipairs(entries) do
    table.insert(queue.taken_back, { entry.id, phase })
    if phase == 'leased' then
      entry.score, entry.timeouts = '0', entry.timeouts + 1
      Queue.count(queue, 'timeout', '')
    else
      Queue.count(queue, 'unlock', lock_type_of(entry))
    end
    local was_last = phase == 'leased' and Entry.is_last_attempt(entry, queue.settings)
    if was_last and not (Entry.is_expired(entry) or Entry.awaits_reschedule(entry)) then
      Entry.take_step(entry, stamp)
      Entry.give_up(entry, queue.settings, TIMEOUT_REASON)
      table.insert(queue.out_of_attempts, entry)
    else
      Entry.requeue(entry)
    end
    Queue.save(queue, entry)
  end
  return #entries, has_more
end

return TakeBack
