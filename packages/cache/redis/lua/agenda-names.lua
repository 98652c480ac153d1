-- Replies with the queues or prefixes that have a `task` at any time, earliest first.

local Agenda = require 'agenda'
local Call = require 'call'

return Agenda.names(Call.parameters.task, Call.parameters.limit)
