-- Puts off the logs that are due a visit. Replies with their new time, then with their prefixes.

local Agenda = require 'agenda'
local Call = require 'call'
local Text = require 'text'
local now, int = Call.now, Text.int

local limit, retry_ms = Call.parameters()
local prefixes = Agenda.due_names('log', '0', limit)
if #prefixes == 0 then return {} end
local retry_at = now() + retry_ms
local reply, changes = { int(retry_at) }, {}
for index, prefix in ipairs(prefixes) do
  Agenda.schedule(changes, 'log', prefix, retry_at)
  reply[index + 1] = prefix
end
Call.write_all('ZADD', Call.AGENDA, changes)
return reply
