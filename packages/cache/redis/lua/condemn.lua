-- Marks messages for removal.
-- Item: id; and if a settle asks for it, the queue lock.

return for_each_item(function(queue, _, entry, queue_lock_ms)
  local is_settle = queue_lock_ms ~= ''
  if is_settle then lock_queue(queue, queue_lock_ms) end
  if not entry or is_settle and entry.phase == 'leased' and awaits_reschedule(entry) then return false end
  condemn(entry)
  save(queue, entry)
  return true
end)
