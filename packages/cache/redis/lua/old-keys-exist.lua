-- Runs on an earlier layout's keys. Whatever its scripts wrote, they wrote one of these too.

local Call = require 'call'
local Text = require 'text'
local int = Text.int

return { int(redis.call('EXISTS', Call.SHARD, Call.AGENDA, Call.NAMES)) }
