-- Brings visits to dead-letter logs forward.
-- Parameters: for each log its prefix, the time or '' to forget the log, and the time that this replaces or ''.

local Agenda = require 'agenda'
local Call = require 'call'

local given, changes, forgotten = { Call.parameters() }, {}, {}
for index = 1, #given, 3 do
  local prefix, at = given[index], tonumber(given[index + 1])
  local score = redis.call('ZSCORE', Call.AGENDA, Agenda.member('log', prefix))
  local planned = score and tonumber(score) - Agenda.BANDS.log or math.huge
  local is_replaced = planned == tonumber(given[index + 2])
  if not at then
    if is_replaced then table.insert(forgotten, Agenda.member('log', prefix)) end
  elseif at < planned or is_replaced then
    Agenda.schedule(changes, 'log', prefix, at)
  end
end
Call.write_all('ZADD', Call.AGENDA, changes)
Call.write_all('ZREM', Call.AGENDA, forgotten)
return {}
