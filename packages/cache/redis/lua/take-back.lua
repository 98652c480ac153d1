-- Takes back one queue's ended leases, or locks. Replies as `TakeBack.reply` does.

local Call = require 'call'
local Queue = require 'queue'
local Shard = require 'shard'
local TakeBack = require 'take-back'

local phase, stamp = Call.parameters()
local queues = Shard.open()
if TakeBack.ended(queues[1], phase, stamp, STEP_LIMIT) == 0 then Queue.distrust_summary(queues[1]) end
Shard.commit()
return TakeBack.reply('', queues, {})
