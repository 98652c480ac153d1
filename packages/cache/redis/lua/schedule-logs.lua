-- Brings visits to dead-letter logs forward.
-- Parameters: for each log its prefix, the time, and the time that this replaces or ''.

local Agenda = require 'agenda'
local Call = require 'call'

local given, changes = { Call.parameters() }, {}
for index = 1, #given, 3 do
  local prefix, at = given[index], tonumber(given[index + 1])
  local score = redis.call('ZSCORE', Call.AGENDA, Agenda.member('log', prefix))
  local planned = score and tonumber(score) - Agenda.BANDS.log or math.huge
  if at < planned or planned == tonumber(given[index + 2]) then
    Agenda.schedule(changes, 'log', prefix, at)
  end
end
Call.write_all('ZADD', Call.AGENDA, changes)
return {}
