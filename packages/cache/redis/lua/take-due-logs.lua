-- Puts off the logs that are due a visit. Replies with their new time, then with their prefixes.

local Agenda = require 'agenda'
local Call = require 'call'
local Text = require 'text'
local now, int = Call.now, Text.int

local prefixes = Agenda.due_names('log', '0', Call.parameters.limit)
if #prefixes == 0 then return {} end
local retry_at = now() + tonumber(Call.parameters.retry_ms)
local reply, changes = { int(retry_at) }, {}
for index, prefix in ipairs(prefixes) do
  Agenda.schedule(changes, 'log', prefix, retry_at)
  reply[index + 1] = prefix
end
Call.write_all('ZADD', Call.AGENDA, changes)
return reply
