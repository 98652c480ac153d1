-- Marks the excess of one queue for removal, and replies with it.

local Entry = require 'entry'
local Items = require 'items'
local Queue = require 'queue'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

local queue = Shard.open()[1]
local excess = Shard.excess_of(queue)
local marked = {}
-- An index that is still being rebuilt would pick the wrong messages.
if Shard.is_recovered and excess > 0 then
  local last = math.min(excess, STEP_LIMIT) - 1
  marked = Queue.entries_at(queue, redis.call('ZRANGE', queue.retention.key, '0', int(last)))
end
for _, entry in ipairs(marked) do
  Entry.mark_for_removal(entry)
  Queue.save(queue, entry)
end
if #marked == 0 then Queue.distrust_summary(queue) end
Shard.commit()
return Items.list(marked)
