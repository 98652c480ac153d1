-- Sends the first queues in a prefix's line to its back; or, `after` a ticket, only reads on from
-- there. The call's one queue is the prefix.
-- Replies with the recovered flag, the time, the next due time if the line is empty, and whether
-- those were all in it; then with each queue and the ticket that it had.

local limit, after, counts_if_empty = parameters()
limit = tonumber(limit)
local prefix = open_queues()[1]
local key = prefix.turns_key
local is_paused = inherit(prefix.lines.prefix).paused

local line, next_due = {}, FOREVER_MS
local front = is_paused and {} or redis.call('ZRANGEBYSCORE', key, '(' .. int(LINE_START + (tonumber(after) or 0)), '+inf',
  'WITHSCORES', 'LIMIT', '0', int(limit + 1))
for index = 1, #front, 2 do
  local score = tonumber(front[index + 1])
  if score < 0 then
    line[#line + 1] = { name = front[index], ticket = score - LINE_START }
  else
    next_due = math.min(next_due, score)
  end
end

local tickets = {}
-- Those whose time has come join the back, however long the line: else a backlog would starve them.
if #line > 0 or next_due <= now() then
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', key, '0', int(now()), 'LIMIT', '0', int(STEP_LIMIT))) do
    line[#line + 1] = { name = name, ticket = new_ticket(shard) }
    push_pair(tickets, int(LINE_START + shard.ticket), name)
  end
end

if #line > 0 then next_due = FOREVER_MS end
local reply = { table.concat({ flag(shard.is_recovered), int(now()), int(next_due), flag(#line <= limit) }, '\t') }
for index = 1, math.min(limit, #line) do
  reply[index + 1] = line[index].name .. '\t' .. int(line[index].ticket)
  -- Done here, so that pulls that run at once get different queues.
  if after == '' then push_pair(tickets, int(LINE_START + new_ticket(shard)), line[index].name) end
end
write_all('ZADD', key, tickets)
if #tickets > 0 then redis.call('HSET', SHARD, 'ticket', int(shard.ticket)) end
if #line == 0 and counts_if_empty == '1' and shard.is_recovered then
  count(prefix, 'empty_pull', '')
  commit()
end
return reply
