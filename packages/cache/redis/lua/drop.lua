-- Forgets generations that storage no longer holds.
-- Item: id, generation.

local Items = require 'items'
local Queue = require 'queue'

return Items.for_each(function(queue, id, entry, generation)
  if not entry or entry.generation ~= generation then return false end
  Queue.put(queue, id, false)
  return true
end)
