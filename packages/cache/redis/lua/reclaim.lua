-- Takes back one queue's ended leases, or locks. Replies with how many.

local queue = open_queues()[1]
local count = reclaim(queue, (parameters()))
if count == 0 then distrust_summary(queue) end
commit()
return { int(count) }
