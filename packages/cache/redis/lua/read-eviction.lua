-- Replies with how far one queue's eviction has come, or with nothing if it has no excess. An index that
-- is still being rebuilt has none, as it would pick the wrong messages.

local Call = require 'call'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

local queue = Shard.open_listed()[1]
local excess = Shard.excess_of(queue)
if not Shard.is_recovered() then return {} end
if excess > 0 then return { redis.call('HGET', Call.SHARD, Shard.eviction_field(queue)) or int(excess) .. '\t""' } end
Shard.commit()
return {}
