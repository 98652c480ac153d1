-- Takes back one queue's ended leases, or locks. Replies as `with_outcomes` does.

local queue = open_queues()[1]
if reclaim(queue, parameters()) == 0 then distrust_summary(queue) end
commit()
return with_outcomes('', {})
