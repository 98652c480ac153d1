-- Has scheduled messages whose last attempt timed out wait for their next slot.
-- Item: id; `slot_at` and `slot_of`.

local Call = require 'call'
local Entry = require 'entry'
local Items = require 'items'
local Queue = require 'queue'
local Runs = require 'runs'
local Schedule = require 'schedule'
local Text = require 'text'

local stamp = Call.parameters.stamp

return Items.for_each(function(queue, _, entry, item)
  local is_given_up = entry and entry.phase == 'locked' and entry.put_off == Entry.GIVEN_UP
  local slot_at = is_given_up and Schedule.key_of(entry) and Runs.next_slot(entry, Text.named(item))
  if not slot_at then return false end
  Entry.take_step(entry, stamp)
  Runs.abandon_for_slot(entry, slot_at)
  entry.nacked_at_ms, entry.last_reason = Call.now(), TIMEOUT_REASON
  Entry.requeue(entry)
  Queue.save(queue, entry)
  return true
end)
