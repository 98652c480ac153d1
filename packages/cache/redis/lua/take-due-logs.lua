-- Puts off the logs that are due a visit. Replies with their new time, then with their prefixes.

local limit, retry_ms = parameters()
local band, retry_at = TASK_BANDS.log, now() + retry_ms
local reply, changes = { int(retry_at) }, {}
for _, member in ipairs(redis.call('ZRANGEBYSCORE', AGENDA, int(band), int(band + now()), 'LIMIT', '0', limit)) do
  push_pair(changes, int(band + retry_at), member)
  table.insert(reply, string.sub(member, #'log:' + 1))
end
write_all('ZADD', AGENDA, changes)
return reply
