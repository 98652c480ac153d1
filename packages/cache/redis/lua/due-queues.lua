-- Replies with the names of the queues, or prefixes, that have work for a task, most overdue first.

local task, offset, limit = parameters()
local band = TASK_BANDS[task]
local names = redis.call('ZRANGEBYSCORE', AGENDA, int(band), int(band + now()), 'LIMIT', offset, limit)
if task == 'max-elements' and #names > 0 and redis.call('HGET', SHARD, 'recovered') ~= '1' then
  return {}
end
for index, member in ipairs(names) do names[index] = string.sub(member, #task + 2) end
return names
