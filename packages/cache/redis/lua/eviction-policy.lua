-- Replies with Redis's `maxmemory-policy`, if it tells.

return { string.match(redis.call('INFO', 'memory') or '', 'maxmemory_policy:(%S+)') or '' }
