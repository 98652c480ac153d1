-- Item: id, receipt, breakpoint or ''.

local lease_ms, stamp = parameters()

return for_each_item(function(queue, _, entry, item)
  local receipt, breakpoint = unpack(fields_of(item))
  if not (entry and is_leased_with(entry, receipt)) then return false end
  entry.due_at = now() + lease_ms
  -- A repeat takes no step, so that retries cannot push what storage holds off the trail.
  if breakpoint ~= '' and breakpoint ~= entry.breakpoint then
    take_step(entry, stamp)
    entry.breakpoint = breakpoint
  end
  save(queue, entry)
  return true
end)
