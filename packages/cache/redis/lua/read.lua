-- Item: id.

local Items = require 'items'

return Items.for_each(function() return false end)
