-- Has the shard checked against storage from the start. Only `even_if_under_way` restarts a rebuild.

local Call = require 'call'
local Rebuild = require 'rebuild'
local Shard = require 'shard'

Shard.open()
if Shard.is_recovered() or Call.parameters.even_if_under_way then Rebuild.start_recheck(Shard.fields) end
return {}
