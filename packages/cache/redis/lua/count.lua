-- Replies with the recovered flag and the size of the queue or prefix, or of the shard if none is given.

local Call = require 'call'
local Shard = require 'shard'
local Stats = require 'stats'
local Text = require 'text'
local int = Text.int

local queue = Shard.open()[1]
local counted = Call.parameters.level == 'queue' and queue
  or Stats.decode_depth(Shard.fields['depth:' .. (queue and queue.prefix or '')])
return { Text.flag(Shard.is_recovered()), int(counted.size) }
