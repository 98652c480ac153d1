-- Takes back ended leases, or locks. Replies as `Items.reply` does.

local Call = require 'call'
local Items = require 'items'
local TakeBack = require 'take-back'

local phase, stamp = Call.parameters.phase, Call.parameters.stamp

return Items.for_each_queue(STEP_LIMIT, function(queue, limit)
  return TakeBack.ended(queue, phase, stamp, limit)
end)
