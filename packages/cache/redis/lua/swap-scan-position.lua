-- Compare-and-set on the consistency scan's position, which is JSON. Replies with the one now saved.

local Call = require 'call'

local expected, wanted = Call.parameters.expected, Call.parameters.next
local saved = redis.call('HGET', Call.SHARD, 'scan') or '""'
if saved ~= expected or saved == wanted then return { saved } end
redis.call('HSET', Call.SHARD, 'scan', wanted)
return { wanted }
