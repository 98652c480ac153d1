-- Replaces entries that storage contradicts, unless they have changed since they were seen.
-- Item: id; the revision, stamp, phase and lease that were seen; entry line.

return for_each_item(function(queue, id, entry, item)
  if not entry then return false end
  local seen = table.concat({ int(entry.revision), stamp_of(entry), entry.phase, entry.lease, '' }, '\t')
  if string.sub(item, 1, #seen) ~= seen then return false end
  local stored = decode(id, string.sub(item, #seen + 1))
  if stored.generation ~= entry.generation then return false end
  requeue(stored)
  save(queue, stored)
  return true
end)
