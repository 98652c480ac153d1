-- Replies with Redis's `maxmemory-policy`, the bytes that it uses, and its limit, as far as it tells.

local info, reply = redis.call('INFO', 'memory') or '', {}
for index, name in ipairs({ 'maxmemory_policy', 'used_memory', 'maxmemory' }) do
  reply[index] = string.match(info, name .. ':(%S+)') or ''
end
return reply
