-- Replies with the names of the queues, or prefixes, that have work for a task, most overdue first.

local Agenda = require 'agenda'
local Call = require 'call'

local task = Call.parameters.task
local names = Agenda.due_names(task, Call.parameters.offset, Call.parameters.limit)
-- A cache that is being rebuilt may lack the settings that these go by.
if (task == 'max-elements' or task == 'dead-letters') and #names > 0 and redis.call('HGET', Call.SHARD, 'recovered') ~= '1' then
  return {}
end
return names
