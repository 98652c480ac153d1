-- Replies with the dying entries of one queue that nobody is moving, which are now the caller's.

local queue = open_queues()[1]
local claimed = due_entries(queue, 'dying', tonumber((parameters())))
for _, entry in ipairs(claimed) do
  entry.due_at = now() + REMOVAL_GRACE_MS
  save(queue, entry)
end
if #claimed == 0 then distrust_summary(queue) end
commit()
return entry_list('', claimed)
