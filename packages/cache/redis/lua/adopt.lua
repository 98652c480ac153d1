-- Replaces entries that storage contradicts, unless they have changed since they were seen, or a
-- worker holds them.
-- Item: id; whether the caller holds the lease; the revision, stamp, phase and lease seen; entry line.

return for_each_item(function(queue, id, entry, item)
  if not entry then return false end
  local holds_lease, seen, line = string.match(item, '^(.)\t([^\t]*\t[^\t]*\t[^\t]*\t[^\t]*)\t(.*)$')
  local stored = decode(id, line)
  local current = table.concat({ int(entry.revision), stamp_of(entry), entry.phase, entry.lease }, '\t')
  if seen ~= current or stored.generation ~= entry.generation then return false end
  local held_until = entry.phase == 'leased' and entry.due_at or entry.leased_until
  if held_until > now() and holds_lease == '0' then return false end
  requeue(stored)
  save(queue, stored)
  return true
end)
