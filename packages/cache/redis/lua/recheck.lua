-- Has the shard checked against storage from the start. With '0', leaves a rebuild that is under way alone.

local Call = require 'call'
local Shard = require 'shard'

local even_if_under_way = Call.parameters() == '1'
Shard.open()
if Shard.is_recovered or even_if_under_way then Shard.start_recheck() end
return {}
