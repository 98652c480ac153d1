-- Whatever a script has written, it has written one of these too.

local Call = require 'call'
local Text = require 'text'

return { Text.int(redis.call('EXISTS', Call.SHARD, Call.AGENDA, Call.NAMES)) }
