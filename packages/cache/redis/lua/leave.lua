-- The calling worker no longer counts as running, and the commit wakes another for whatever it leaves.

local Workers = require 'workers'
local Shard = require 'shard'

Shard.open()
Workers.dismiss_if_idle()
Shard.commit()
return {}
