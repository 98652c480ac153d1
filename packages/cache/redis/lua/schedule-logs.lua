-- Brings visits to dead-letter logs forward.
-- Each log has a line of parameters: its `prefix`; the time `at`, without which it is forgotten; and the time that this `replaces`.

local Agenda = require 'agenda'
local Call = require 'call'
local Text = require 'text'

local changes, forgotten = {}, {}
for line in string.gmatch(ARGV[2], '[^\n]+') do
  local given = Text.named(line)
  local prefix, at = given.prefix, tonumber(given.at or '')
  local score = redis.call('ZSCORE', Call.AGENDA, Agenda.member('log', prefix))
  local planned = score and tonumber(score) - Agenda.BANDS.log or math.huge
  local is_replaced = planned == tonumber(given.replaces or '')
  if not at then
    if is_replaced then table.insert(forgotten, Agenda.member('log', prefix)) end
  elseif at < planned or is_replaced then
    Agenda.schedule(changes, 'log', prefix, at)
  end
end
Call.write_all('ZADD', Call.AGENDA, changes)
Call.write_all('ZREM', Call.AGENDA, forgotten)
return {}
