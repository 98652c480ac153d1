-- Replies with `name`, if a queue has it, and then with up to `limit` of the shard's names between `from` and `to`.

local Call = require 'call'

local given = Call.parameters
local names = given.from and redis.call('ZRANGEBYLEX', Call.NAMES, given.from, given.to, 'LIMIT', '0', given.limit) or {}
if given.name and redis.call('ZSCORE', Call.NAMES, given.name) then table.insert(names, 1, given.name) end
return names
