-- Undoes deliveries.
-- Item: id, receipt.

return for_each_item(function(queue, _, entry, receipt)
  if not (entry and is_leased_with(entry, receipt)) then return false end
  entry.attempt = entry.attempt - 1
  requeue(entry)
  save(queue, entry)
  return true
end)
