-- Replies with prefixes that have a dead-letter log, those that are due soonest first.

local band = TASK_BANDS.log
local members = redis.call('ZRANGEBYSCORE', AGENDA, int(band), int(band + FOREVER_MS), 'LIMIT', '0', (parameters()))
for index, member in ipairs(members) do members[index] = string.sub(member, #'log:' + 1) end
return members
