-- Marks the excess of one queue for removal, and replies with it.

local queue = open_queues()[1]
local excess = excess_of(queue)
local marked = {}
-- An index that is still being rebuilt would pick the wrong messages.
if shard.is_recovered and excess > 0 then
  local last = math.min(excess, STEP_LIMIT) - 1
  marked = entries_at(queue, redis.call('ZRANGE', queue.retention.key, '0', int(last)))
end
for _, entry in ipairs(marked) do
  condemn(entry)
  save(queue, entry)
end
if #marked == 0 then distrust_summary(queue) end
commit()
return entry_list('', marked)
