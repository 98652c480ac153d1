-- A write, which a full Redis refuses.

local Call = require 'call'

redis.call('HSET', Call.SHARD, 'has_room', '1')
return {}
