-- Leaves dying entries to whoever tries next.
-- Item: id.

return for_each_item(function(queue, _, entry)
  if not (entry and entry.phase == 'dying') then return false end
  requeue(entry)
  save(queue, entry)
  return true
end)
