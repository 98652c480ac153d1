-- Has the shard rebuilt from a cursor, whatever it holds.

local Call = require 'call'

local epoch, cursor = Call.parameters()
redis.call('HSET', Call.SHARD, 'recovered', '0', 'epoch', epoch, 'cursor', cursor, 'claimed_until', '0')
return {}
