-- Runs on an earlier layout's keys, and deletes those of the call's queues. The recovery marker goes
-- each time, so that a release that is rolled back to rebuilds what is missing.

local Call = require 'call'

local names = {}
for index = 3, #ARGV, 2 do names[#names + 1] = ARGV[index] end
redis.call('UNLINK', Call.SHARD, Call.AGENDA, unpack(KEYS, 4))
Call.write_all('ZREM', Call.NAMES, names)
return {}
