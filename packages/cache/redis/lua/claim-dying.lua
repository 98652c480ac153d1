-- Replies with dying entries that nobody is moving, which are now the caller's.

local Call = require 'call'
local Items = require 'items'
local Queue = require 'queue'
local now = Call.now

return Items.for_each_queue(tonumber(Call.parameters.limit), function(queue, limit)
  local claimed = Queue.due_entries(queue, 'dying', limit)
  for _, entry in ipairs(claimed) do
    entry.due_at_ms = now() + REMOVAL_GRACE_MS
    Queue.save(queue, entry)
    Items.list(queue, entry)
  end
  return #claimed
end)
