-- Replies with a page of the shard's queue names.

local after, limit = parameters()
return redis.call('ZRANGEBYLEX', NAMES, '(' .. after, '+', 'LIMIT', '0', limit)
