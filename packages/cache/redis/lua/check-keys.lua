-- Finds the queues that have lost a key, or a place in a shared one, and has the shard rechecked if there
-- are any. Replies with a flag for each queue: whether it was whole.

local Agenda = require 'agenda'
local Call = require 'call'
local Queue = require 'queue'
local Sets = require 'sets'
local Shard = require 'shard'
local Summary = require 'summary'
local Text = require 'text'
local Turns = require 'turns'
local int = Text.int

local function has_whole_keys(queue)
  local entries = redis.call('HLEN', queue.entries_key)
  local removing = queue.heads.removing
    and redis.call('ZCOUNT', queue.order.key, int(Sets.BANDS.removing), int(Sets.BANDS.removing + FOREVER_MS)) or 0
  return entries == queue.size + queue.orphans + removing
    and entries == redis.call('ZCARD', queue.order.key)
    and queue.size == redis.call('ZCARD', queue.retention.key)
end

local function is_filed(queue)
  for task in pairs(queue.before.agenda) do
    if not redis.call('ZSCORE', Call.AGENDA, Agenda.member(task, queue.name)) then return false end
  end
  return (not Summary.holds_entries(queue) or redis.call('ZSCORE', Call.NAMES, queue.name))
    and (queue.turn_at == FOREVER_MS or redis.call('ZSCORE', queue.turns_key, queue.name))
    and (queue.lease_filed_at == 0 or redis.call('ZSCORE', queue.turns_key, Turns.lease_member(queue)))
end

local lines = {}
for index, queue in ipairs(Shard.open()) do
  if not has_whole_keys(queue) then
    Queue.discard(queue)
  elseif not is_filed(queue) then
    queue.is_refiled, queue.is_damaged = true, true
  end
  lines[index] = Text.flag(not queue.is_damaged)
end
Shard.commit()
return Call.reply('', lines)
