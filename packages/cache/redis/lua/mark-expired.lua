-- Replies with the entries of one queue to delete: removals left undone, then what has expired.

local Call = require 'call'
local Entry = require 'entry'
local Items = require 'items'
local Queue = require 'queue'
local Shard = require 'shard'
local now = Call.now

local queue = Shard.open()[1]
local marked = Queue.due_entries(queue, 'removing', STEP_LIMIT)
for _, entry in ipairs(Queue.due_entries(queue, 'expiry', STEP_LIMIT - #marked)) do
  if entry.phase == 'leased' and entry.due_at_ms > now() then
    entry.expired_in_lease = 1
    Queue.save(queue, entry)
  else
    marked[#marked + 1] = entry
  end
end
for _, entry in ipairs(marked) do
  Entry.mark_for_removal(entry)
  Queue.save(queue, entry)
end
if #queue.changed == 0 then Queue.distrust_summary(queue) end
Shard.commit()
return Items.list(marked)
