-- Replies with a page of one queue's entries, in the order of eviction.

local offset, limit = parameters()
local queue = open_queues()[1]
local entries = entries_at(queue, redis.call('ZRANGE', queue.retention.key, offset, int(offset + limit - 1)))
commit()
return entry_list('', entries)
