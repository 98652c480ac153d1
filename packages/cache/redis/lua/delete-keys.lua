-- Deletes the keys of the call's queues; and with `is_last`, the shard's own. It reads none, so they may be
-- of any layout that names its keys as this one does.

local Call = require 'call'

local names = {}
for index = 3, #ARGV, 2 do names[#names + 1] = ARGV[index] end
Call.write_all('ZREM', Call.NAMES, names)
redis.call('UNLINK', unpack(KEYS, Call.parameters.is_last and 1 or 4))
return {}
