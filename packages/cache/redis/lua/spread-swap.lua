-- Compare-and-set on how far a prefix's settings have been spread: their version, and the last queue
-- done. An empty `last` ends it. Replies with what is saved by then, or with nothing if it has ended.

local prefix, expected_version, expected_last, last = parameters()
local field = 'spread:' .. prefix
local saved = redis.call('HGET', SHARD, field)
if saved and saved ~= expected_version .. '\t' .. expected_last then return fields_of(saved) end
if saved and last ~= '' then
  redis.call('HSET', SHARD, field, expected_version .. '\t' .. last)
  return { expected_version, last }
end
redis.call('HDEL', SHARD, field)
redis.call('ZREM', AGENDA, field)
return {}
