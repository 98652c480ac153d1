-- Replies, for each queue, with how many are ready, leased and locked, and whether it is paused.

local function ended(queue, phase)
  if (queue.heads[phase] or FOREVER_MS) > now() then return 0 end
  return redis.call('ZCOUNT', queue.order.key, int(BANDS[phase]), int(BANDS[phase] + now()))
end

local reply = { '' }
for index, queue in ipairs(open_queues()) do
  local timed_out = ended(queue, 'leased')
  local ready, leased = queue.ready + timed_out + ended(queue, 'locked'), queue.leased - timed_out
  local fields = { int(ready), int(leased), int(queue.size - ready - leased), flag(queue.settings.paused) }
  reply[index + 1] = table.concat(fields, '\t')
end
return reply
