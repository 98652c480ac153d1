-- Finds the queues that have lost a key, or are missing from a shared one, and has the shard rechecked if there
-- are any. Replies with a flag for each queue: whether it was whole.

local Agenda = require 'agenda'
local Call = require 'call'
local LostKeys = require 'lost-keys'
local Rebuild = require 'rebuild'
local Shard = require 'shard'
local Summary = require 'summary'
local Text = require 'text'
local Turns = require 'turns'

local function is_filed(queue)
  for task in pairs(queue.before.agenda) do
    if not redis.call('ZSCORE', Call.AGENDA, Agenda.member(task, queue.name)) then return false end
  end
  return (not Summary.holds_entries(queue) or redis.call('ZSCORE', Call.NAMES, queue.name))
    and (queue.turn_at == FOREVER_MS or redis.call('ZSCORE', queue.turns_key, queue.name))
    and (queue.lease_filed_at == 0 or redis.call('ZSCORE', queue.turns_key, Turns.lease_member(queue)))
end

local lines = {}
for index, queue in ipairs(Shard.open_listed()) do
  local is_missing = not is_filed(queue)
  queue.has_lost_keys, queue.is_misfiled = not LostKeys.are_whole(queue), queue.is_misfiled or is_missing
  if is_missing and Shard.is_recovered() then Rebuild.start_recheck(Shard.fields) end
  lines[index] = Text.flag(not (queue.has_lost_keys or is_missing))
end
Shard.commit()
return Call.reply('', lines)
