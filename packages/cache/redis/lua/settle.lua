-- Acks and nacks.
-- Item: id, and what verdict.lua takes.

local Call = require 'call'
local Items = require 'items'
local Verdict = require 'verdict'

local stamp = Call.parameters.stamp

return Items.for_each(function(queue, id, entry, item)
  return Verdict.apply(queue, id, entry, item, stamp)
end)
