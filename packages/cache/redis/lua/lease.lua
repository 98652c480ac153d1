-- Takes back what is due, then leases the lowest scores of one queue.
-- Replies with the recovered flag, the time, the next due time, whether it was cut short, whether it
-- lacks settings, and how many it leased; then those entries, then the spent ones.

local amount, min_score, max_score, lease_ms, lease, stamp, max_bytes = parameters()
amount, max_bytes = tonumber(amount), tonumber(max_bytes)
local queue = open_queues()[1]
local leased, bytes = {}, 0

-- Returns whether there is room for another.
local function take(entry)
  if is_expired(entry) then
    -- Due at once: no caller is about to delete it.
    enter(entry, 'removing', now())
    save(queue, entry)
    return true
  end
  bytes = bytes + REPLY_OVERHEAD_BYTES + entry.content_bytes
    + 2 * (#queue.name + #entry.id) + #entry.breakpoint
  if bytes > max_bytes and #leased > 0 then return false end
  entry.lease, entry.settled_as, entry.attempt = lease, '', entry.attempt + 1
  enter(entry, 'leased', now() + lease_ms)
  save(queue, entry)
  leased[#leased + 1] = entry
  return #leased < amount
end

-- Only expired entries make it read past the first window. Returns whether it ran out of windows.
local function take_lowest()
  local offset = 0
  for _, window in ipairs({ amount, 50, STEP_LIMIT - 50 }) do
    local ids = redis.call('ZRANGEBYSCORE', queue.order.key, min_score, max_score,
      'LIMIT', int(offset), int(window))
    for _, entry in ipairs(entries_at(queue, ids)) do
      if not take(entry) then return false end
    end
    if #ids < window then return false end
    offset = offset + window
  end
  return true
end

local lacks_settings = not (shard.is_recovered or queue.lines.queue and queue.lines.prefix)
local is_cut_short = false
if not lacks_settings then
  reclaim(queue, 'leased', stamp)
  reclaim(queue, 'locked')
  write_set(queue, queue.order)
  is_cut_short = take_lowest()
  commit()
end

local next_due = earlier(queue.heads.leased, queue.heads.locked) or FOREVER_MS
local header = {
  flag(shard.is_recovered), int(now()), int(next_due), flag(is_cut_short), flag(lacks_settings), #leased,
}
for _, entry in ipairs(queue.spent) do leased[#leased + 1] = entry end
return entry_list(table.concat(header, '\t'), leased)
