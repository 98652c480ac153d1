-- Marks messages for removal.
-- Item: id; whether it is to be remembered; and if a settle asks for it, its outcome, label, queue lock and prefix lock.

local Entry = require 'entry'
local Flow = require 'flow'
local Items = require 'items'
local Queue = require 'queue'
local Text = require 'text'

return Items.for_each(function(queue, _, entry, item)
  local remembers, outcome, label, queue_lock_ms, prefix_lock_ms = unpack(Text.fields_of(item))
  if outcome then
    if entry and entry.phase == 'leased' and Entry.awaits_reschedule(entry) then return false end
    Flow.lock(queue, queue_lock_ms, prefix_lock_ms)
    Queue.count(queue, outcome, label)
  end
  if not entry then return false end
  Entry.mark_for_removal(entry, remembers == '1' and Entry.memory(queue.settings))
  Queue.save(queue, entry)
  return true
end)
