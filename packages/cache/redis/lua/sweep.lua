-- Replies with the entries of one queue to delete: removals left undone, then what has expired.

local queue = open_queues()[1]
local marked = due_entries(queue, 'removing', STEP_LIMIT)
for _, entry in ipairs(due_entries(queue, 'expiry', STEP_LIMIT - #marked)) do
  if entry.phase == 'leased' and entry.due_at > now() then
    entry.outlived = true
    save(queue, entry)
  else
    marked[#marked + 1] = entry
  end
end
for _, entry in ipairs(marked) do
  condemn(entry)
  save(queue, entry)
end
if #queue.changed == 0 then distrust_summary(queue) end
commit()
return entry_list('', marked)
