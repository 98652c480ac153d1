-- Leaves dying entries to whoever tries next.
-- Item: id.

local Entry = require 'entry'
local Items = require 'items'
local Queue = require 'queue'

return Items.for_each(function(queue, _, entry)
  if not (entry and entry.phase == 'dying') then return false end
  Entry.requeue(entry)
  Queue.save(queue, entry)
  return true
end)
