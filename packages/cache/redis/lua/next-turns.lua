-- Sends the first queues in a prefix's line to its back; or, `after` a ticket, only reads on from
-- there. The call's one queue is the prefix.
-- Replies with `Pull.status`, whose due time counts only if no queue has a turn, and whether those were
-- all in the line; then with each queue and the ticket that it had.

local Call = require 'call'
local Workers = require 'workers'
local Flow = require 'flow'
local Holds = require 'holds'
local Prefix = require 'prefix'
local Pull = require 'pull'
local Shard = require 'shard'
local Text = require 'text'
local Turns = require 'turns'
local now, int = Call.now, Text.int

local wanted, after = tonumber(Call.parameters.limit), tonumber(Call.parameters.after or '')
local prefix = Shard.open()[1].shared
local key, is_closed = prefix.turns_key, prefix.settings.paused or Workers.refuses_caller()
local limit = is_closed and 0 or math.min(wanted, Holds.shared_allowance(prefix))
-- A pull with score bounds may have to look at many queues for one message.
if limit > 0 and after then limit = wanted end

local line, next_due, tickets = {}, FOREVER_MS, {}

local function read_line()
  local front = redis.call('ZRANGEBYSCORE', key, '(' .. int(Turns.LINE_START + (after or 0)), int(FOREVER_MS),
    'WITHSCORES', 'LIMIT', '0', int(limit + 1))
  for index = 1, #front, 2 do
    local score = tonumber(front[index + 1])
    if score < 0 then
      line[#line + 1] = { name = front[index], ticket = score - Turns.LINE_START }
    else
      next_due = math.min(next_due, score)
    end
  end
end

-- Those whose time has come join the back, however long the line, or a backlog would starve them.
local function admit_due_queues()
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', key, '0', int(now()), 'LIMIT', '0', int(STEP_LIMIT))) do
    line[#line + 1] = { name = name, ticket = Turns.new_ticket(Shard) }
    Call.push_pair(tickets, int(Turns.LINE_START + Shard.ticket), name)
  end
end

local awaits_take_back = false
if limit > 0 then
  read_line()
  if #line > 0 or next_due <= now() then admit_due_queues() end
elseif not is_closed then
  next_due, awaits_take_back = math.max(Holds.shared_lift(prefix), Turns.first_at(prefix)), Pull.awaits_take_back(prefix)
end

local ended_empty = #line == 0 and not awaits_take_back and Pull.end_if_last(Call.parameters.ends_if_empty)
local reply = { Text.line(Pull.status(#line > 0 and FOREVER_MS or next_due, ended_empty, awaits_take_back), Text.flag(#line <= limit)) }
for index = 1, math.min(limit, #line) do
  reply[index + 1] = line[index].name .. '\t' .. int(line[index].ticket)
  -- Done here, so that pulls that run at once get different queues.
  if not after then Call.push_pair(tickets, int(Turns.LINE_START + Turns.new_ticket(Shard)), line[index].name) end
end
Call.write_all('ZADD', key, tickets)
if #tickets > 0 then redis.call('HSET', Call.SHARD, 'ticket', int(Shard.ticket)) end
if #line == 0 then
  Flow.note_pull(prefix)
  Workers.note_room(wanted)
  if ended_empty or Workers.has_caller() or Prefix.encode(prefix) ~= prefix.saved then Shard.commit() end
end
return reply
