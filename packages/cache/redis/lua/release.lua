-- Undoes deliveries.
-- Item: id, receipt.

local refunds = parameters() == '1'

return for_each_item(function(queue, _, entry, receipt)
  if not (entry and is_leased_with(entry, receipt)) then return false end
  entry.attempt = entry.attempt - 1
  if refunds then refund(queue) end
  requeue(entry)
  save(queue, entry)
  return true
end)
