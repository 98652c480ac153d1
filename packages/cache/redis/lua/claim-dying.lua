-- Replies with the dying entries of one queue that nobody is moving, which are now the caller's.

local Call = require 'call'
local Items = require 'items'
local Queue = require 'queue'
local Shard = require 'shard'
local now = Call.now

local queue = Shard.open()[1]
local claimed = Queue.due_entries(queue, 'dying', tonumber((Call.parameters())))
for _, entry in ipairs(claimed) do
  entry.due_at_ms = now() + REMOVAL_GRACE_MS
  Queue.save(queue, entry)
end
if #claimed == 0 then Queue.distrust_summary(queue) end
Shard.commit()
return Items.list(claimed)
