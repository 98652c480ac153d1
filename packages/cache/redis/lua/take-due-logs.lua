-- Puts off the logs that are due a visit. Replies with their new time, then with their prefixes.

local limit, retry_ms = parameters()
local prefixes = due_names('log', '0', limit)
if #prefixes == 0 then return {} end
local retry_at = now() + retry_ms
local reply, changes = { int(retry_at) }, {}
for index, prefix in ipairs(prefixes) do
  push_pair(changes, int(TASK_BANDS.log + retry_at), 'log:' .. prefix)
  reply[index + 1] = prefix
end
write_all('ZADD', AGENDA, changes)
return reply
