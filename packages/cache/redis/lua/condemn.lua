-- Marks messages for removal.
-- Item: id.

return for_each_item(function(queue, _, entry)
  if not entry then return false end
  condemn(entry)
  save(queue, entry)
  return true
end)
