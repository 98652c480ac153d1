-- Forgets generations that storage no longer holds.
-- Item: id, generation.

local Items = require 'items'
local Orphans = require 'orphans'

return Items.for_each(Orphans.drop)
