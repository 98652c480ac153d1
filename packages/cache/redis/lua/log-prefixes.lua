-- Replies with prefixes that have a dead-letter log, those that are due soonest first.

local Agenda = require 'agenda'
local Call = require 'call'

return Agenda.names('log', (Call.parameters()))
