-- Replies with the first of a prefix's queues that have an ended lease. The call's one queue is the prefix.

local Shard = require 'shard'
local Turns = require 'turns'

return Turns.with_ended_leases(Shard.open()[1].shared)
