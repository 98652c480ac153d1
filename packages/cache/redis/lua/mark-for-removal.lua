-- Marks messages for removal.
-- Item: id; and if a settle asks for it, its outcome, label and queue lock.

local Entry = require 'entry'
local Flow = require 'flow'
local Items = require 'items'
local Queue = require 'queue'
local Text = require 'text'

return Items.for_each(function(queue, _, entry, by_settle)
  if by_settle ~= '' then
    if entry and entry.phase == 'leased' and Entry.awaits_reschedule(entry) then return false end
    local outcome, label, queue_lock_ms = unpack(Text.fields_of(by_settle))
    Flow.lock(queue, queue_lock_ms)
    Queue.count(queue, outcome, label)
  end
  if not entry then return false end
  Entry.mark_for_removal(entry)
  Queue.save(queue, entry)
  return true
end)
