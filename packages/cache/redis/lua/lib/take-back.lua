-- Ends the leases and locks whose time is up.

local Call = require 'call'
local Entry = require 'entry'
local Queue = require 'queue'
local Text = require 'text'
local DIGITS = Text.DIGITS

local TakeBack = {}

local function lock_type_of(entry)
  return entry.consecutive_nacks > 0 and 'lock_nack' or entry.consecutive_acks > 0 and 'lock_ack' or 'delay'
end

-- Returns how many it took back from the phase.
function TakeBack.ended(queue, phase, stamp, limit)
  local entries = Queue.due_entries(queue, phase, limit)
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
  return #entries
end

-- Call it after the commit, which encodes the entries. Each line is its kind, its queue's number and
-- an id; then for `leased` and `out` the entry, and for `back` the phase that it was taken back from.
function TakeBack.reply(header, queues, leased)
  local lines = {}
  local function add(kind, queue, id, text)
    lines[#lines + 1] = kind .. '\t' .. DIGITS[queue.number] .. '\t' .. id .. '\t' .. text
  end
  for _, entry in ipairs(leased) do add('leased', entry.queue, entry.id, entry.line) end
  for _, queue in ipairs(queues) do
    for _, entry in ipairs(queue.out_of_attempts) do add('out', queue, entry.id, entry.line) end
    for _, pair in ipairs(queue.taken_back) do add('back', queue, unpack(pair)) end
  end
  return Call.reply(header, lines)
end

return TakeBack
