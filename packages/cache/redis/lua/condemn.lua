-- Marks messages for removal.
-- Item: id; and if a settle asks for it, its outcome, label and queue lock.

return for_each_item(function(queue, _, entry, by_settle)
  if by_settle ~= '' then
    if entry and entry.phase == 'leased' and awaits_reschedule(entry) then return false end
    local outcome, label, queue_lock_ms = unpack(fields_of(by_settle))
    lock_queue(queue, queue_lock_ms)
    count(queue, outcome, label)
  end
  if not entry then return false end
  condemn(entry)
  save(queue, entry)
  return true
end)
