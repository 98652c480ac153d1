-- Replies with the queues that hold dying entries.

local Agenda = require 'agenda'
local Call = require 'call'

return Agenda.names('dead-letters', (Call.parameters()))
