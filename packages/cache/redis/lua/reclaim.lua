-- Takes back one queue's ended leases, or locks.
-- Replies with how many, then with the entries that were on their last attempt.

local queue = open_queues()[1]
local count = reclaim(queue, parameters())
if count == 0 then distrust_summary(queue) end
commit()
return entry_list(int(count), queue.spent)
