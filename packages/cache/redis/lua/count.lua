-- Replies with the recovered flag and the size of the queue, or of the shard if none is given.

local counted = open_queues()[1] or decode_depth(shard.fields['depth:'])
return { flag(shard.is_recovered), int(counted.size) }
