-- Compare-and-set on the patrol's position, which is JSON. Replies with the one now saved.

local expected, wanted = parameters()
local saved = redis.call('HGET', SHARD, 'patrol') or '""'
if saved ~= expected or saved == wanted then return { saved } end
redis.call('HSET', SHARD, 'patrol', wanted)
return { wanted }
