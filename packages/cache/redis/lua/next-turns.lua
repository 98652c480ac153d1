-- Sends the first queues in a prefix's line to its back; or, `after` a ticket, only reads on from
-- there. The call's one queue is the prefix.
-- Replies with the recovered flag, the time, the next due time if the line is empty, whether it
-- ended an empty pull, and whether those were all in the line; then with each queue and the ticket that it had.

local Call = require 'call'
local Crew = require 'crew'
local Settings = require 'settings'
local Shard = require 'shard'
local Text = require 'text'
local Turns = require 'turns'
local now, int = Call.now, Text.int

local limit, after, ends_if_empty = Call.parameters()
limit = tonumber(limit)
local prefix = Shard.open()[1]
local key = prefix.turns_key
local is_closed = Settings.of(prefix.lines.prefix).paused or Crew.refuses_caller()

local line, next_due = {}, FOREVER_MS
local front = is_closed and {} or redis.call('ZRANGEBYSCORE', key, '(' .. int(Turns.LINE_START + (tonumber(after) or 0)), '+inf',
  'WITHSCORES', 'LIMIT', '0', int(limit + 1))
for index = 1, #front, 2 do
  local score = tonumber(front[index + 1])
  if score < 0 then
    line[#line + 1] = { name = front[index], ticket = score - Turns.LINE_START }
  else
    next_due = math.min(next_due, score)
  end
end

local tickets = {}
-- Those whose time has come join the back, however long the line, or a backlog would starve them.
if #line > 0 or next_due <= now() then
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', key, '0', int(now()), 'LIMIT', '0', int(STEP_LIMIT))) do
    line[#line + 1] = { name = name, ticket = Turns.new_ticket(Shard) }
    Call.push_pair(tickets, int(Turns.LINE_START + Shard.ticket), name)
  end
end

if #line > 0 then next_due = FOREVER_MS end
local ended_empty = #line == 0 and Shard.end_empty_pull(ends_if_empty)
local status = Text.line(Text.flag(Shard.is_recovered), int(now()), int(next_due), Text.flag(ended_empty))
local reply = { Text.line(status, Text.flag(#line <= limit)) }
for index = 1, math.min(limit, #line) do
  reply[index + 1] = line[index].name .. '\t' .. int(line[index].ticket)
  -- Done here, so that pulls that run at once get different queues.
  if after == '' then Call.push_pair(tickets, int(Turns.LINE_START + Turns.new_ticket(Shard)), line[index].name) end
end
Call.write_all('ZADD', key, tickets)
if #tickets > 0 then redis.call('HSET', Call.SHARD, 'ticket', int(Shard.ticket)) end
if #line == 0 then Crew.note_room(limit) end
if ended_empty or #line == 0 and Crew.has_caller() then Shard.commit() end
return reply
