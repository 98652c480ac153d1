-- The calling worker gives up its place, and the commit rings for whatever it leaves.

local Crew = require 'crew'
local Shard = require 'shard'

Shard.open()
Crew.dismiss_if_idle()
Shard.commit()
return {}
