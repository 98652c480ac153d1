-- Inserts messages that have no entry, and passes later adds on to those that have one.
-- Item: id, entry line.

return for_each_item(function(queue, id, entry, line)
  local stored = decode(id, line)
  if not entry then
    requeue(stored)
    save(queue, stored)
    return true
  end
  if entry.generation == stored.generation and entry.revision < stored.revision then
    entry.revision, entry.added_at = stored.revision, stored.added_at
    entry.expires_at, entry.content_bytes = stored.expires_at, stored.content_bytes
    entry.reschedule, entry.outlived = stored.reschedule, false
    -- The delete is conditional on the old revision, so it can no longer happen.
    if entry.phase == 'removing' then reprieve(entry) end
    if entry.phase ~= 'leased' and awaits_reschedule(entry) then requeue(entry) end
    save(queue, entry)
  end
  return false
end)
