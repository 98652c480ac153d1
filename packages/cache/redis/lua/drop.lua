-- Forgets generations that storage no longer holds.
-- Item: id, generation.

local Items = require 'items'
local Queue = require 'queue'

return Items.for_each(Queue.drop)
