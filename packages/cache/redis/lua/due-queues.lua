-- Replies with the names of the queues, or prefixes, that have work for a task, most overdue first.

local task, offset, limit = parameters()
local names = due_names(task, offset, limit)
if task == 'max-elements' and #names > 0 and redis.call('HGET', SHARD, 'recovered') ~= '1' then
  return {}
end
return names
