-- Replies with the entries to delete: removals left undone, then what has expired.

local Call = require 'call'
local Entry = require 'entry'
local Items = require 'items'
local Queue = require 'queue'
local now = Call.now

local function mark(queue, entry)
  Entry.mark_for_removal(entry, entry.remember)
  Items.list(queue, entry)
end

return Items.for_each_queue(STEP_LIMIT, function(queue, limit)
  local undone = Queue.due_entries(queue, 'removing', limit)
  local expired = Queue.due_entries(queue, 'expiry', limit - #undone)
  for _, entry in ipairs(undone) do
    mark(queue, entry)
    Queue.save(queue, entry)
  end
  for _, entry in ipairs(expired) do
    if entry.phase == 'leased' and entry.due_at_ms > now() then entry.expired_in_lease = 1 else mark(queue, entry) end
    Queue.save(queue, entry)
  end
  return #undone + #expired
end)
