-- Works out afresh when each queue is due, and whether a worker should be rung for.

local Shard = require 'shard'

Shard.open()
Shard.commit()
return {}
