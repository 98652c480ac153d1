-- Lifts the lock of a queue or a prefix. Replies with whether it had one.

local Call = require 'call'
local Shard = require 'shard'
local Text = require 'text'

local queue = Shard.open()[1]
local holder = Call.parameters.level == 'prefix' and queue.shared or queue
local was_locked = holder.locked_until > Call.now()
holder.locked_until = 0
Shard.commit()
return { Text.flag(was_locked) }
