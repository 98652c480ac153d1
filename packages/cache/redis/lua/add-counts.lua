-- Item: counter, detail, amount.

local Queue = require 'queue'
local Shard = require 'shard'

for _, queue in ipairs(Shard.open()) do
  for counter, detail, amount in string.gmatch(queue.items, '(%S+)\t([^\t]*)\t(%d+)') do
    Queue.count(queue, counter, detail, tonumber(amount))
  end
end
Shard.commit()
return {}
