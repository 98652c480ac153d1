-- Works out afresh when each queue is due, after a change to its prefix's settings.

local Shard = require 'shard'

Shard.open()
Shard.commit()
return { '' }
