-- Replies with the shard's first queue names from some ranges.
-- Parameters: the limit for each range, then each one's bounds.

local Call = require 'call'

local given, names = { Call.parameters() }, {}
for index = 2, #given, 2 do
  local page = redis.call('ZRANGEBYLEX', Call.NAMES, given[index], given[index + 1], 'LIMIT', '0', given[1])
  for _, name in ipairs(page) do names[#names + 1] = name end
end
return names
