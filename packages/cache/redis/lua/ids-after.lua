-- Replies, for each queue, with some ids in the order of eviction: the last one's score, then the ids.
-- It takes up to `limit` of each, from the start or from after a `score` and an `id`.

local Call = require 'call'
local Sets = require 'sets'
local Shard = require 'shard'

local given, lines = Call.parameters, {}
for number, queue in ipairs(Shard.open()) do
  local found = Sets.ids_after(queue.retention, given.score, given.id, tonumber(given.limit), 'WITHSCORES')
  local fields = { found[#found] or '0' }
  for index = 1, #found, 2 do fields[#fields + 1] = found[index] end
  lines[number] = table.concat(fields, '\t')
end
return Call.reply('', lines)
