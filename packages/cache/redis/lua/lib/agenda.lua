-- The housekeeper's agenda. A member is a task and a name, and its score is the task's band plus the
-- time when that is due.

local Call = require 'call'
local Text = require 'text'
local int = Text.int

local Agenda = {}

Agenda.QUEUE_TASKS = { 'timeout', 'unlock', 'ttl', 'max-elements', 'dead-letters' }

Agenda.BANDS = { stats = 7 * BAND_WIDTH, replan = 8 * BAND_WIDTH, log = 9 * BAND_WIDTH }
for index, task in ipairs(Agenda.QUEUE_TASKS) do Agenda.BANDS[task] = index * BAND_WIDTH end

function Agenda.member(task, name)
  return task .. ':' .. name
end

-- Adds to the arguments of a ZADD.
function Agenda.schedule(changes, task, name, at_ms)
  Call.push_pair(changes, int(Agenda.BANDS[task] + at_ms), Agenda.member(task, name))
end

-- The names that have a task at any time, earliest first.
function Agenda.names(task, limit)
  local band = Agenda.BANDS[task]
  local names = redis.call('ZRANGEBYSCORE', Call.AGENDA, int(band), int(band + FOREVER_MS), 'LIMIT', '0', limit)
  for index, member in ipairs(names) do names[index] = string.sub(member, #task + 2) end
  return names
end

-- Asks the time only if something is scheduled, which saves an idle run a command.
function Agenda.due_names(task, offset, limit)
  local band, names = Agenda.BANDS[task], {}
  local found = redis.call('ZRANGEBYSCORE', Call.AGENDA, int(band), int(band + FOREVER_MS - 1),
    'WITHSCORES', 'LIMIT', offset, limit)
  for index = 1, #found, 2 do
    if tonumber(found[index + 1]) > band + Call.now() then break end
    names[#names + 1] = string.sub(found[index], #task + 2)
  end
  return names
end

return Agenda
