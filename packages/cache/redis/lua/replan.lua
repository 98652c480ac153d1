-- Works out afresh when each queue is due, and whether a worker should be woken.

local Shard = require 'shard'

Shard.open()
Shard.commit()
return {}
