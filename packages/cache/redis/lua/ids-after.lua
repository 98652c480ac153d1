-- Replies, for each queue, with some ids in the order of eviction: the last one's score, then the ids.
-- Parameters: the limit for each queue, and the score and id to start after, or two empty fields.

local Call = require 'call'
local Sets = require 'sets'
local Shard = require 'shard'

local limit, score, id = Call.parameters()
local lines = {}
for number, queue in ipairs(Shard.open()) do
  local found = Sets.ids_after(queue.retention, score, id, tonumber(limit), 'WITHSCORES')
  local fields = { found[#found] or '0' }
  for index = 1, #found, 2 do fields[#fields + 1] = found[index] end
  lines[number] = table.concat(fields, '\t')
end
return Call.reply('', lines)
