-- Forgets generations that storage no longer holds.
-- Item: id, generation.

return for_each_item(function(queue, id, entry, generation)
  if not entry or entry.generation ~= generation then return false end
  put(queue, id, false)
  return true
end)
