-- Replies, for each queue, with how many are ready, leased and locked, and whether it is paused.

local function ended(queue, phase)
  if (queue.heads[phase] or FOREVER_MS) > now() then return 0 end
  return redis.call('ZCOUNT', queue.order.key, int(BANDS[phase]), int(BANDS[phase] + now()))
end

local left = STEP_LIMIT

-- Looks at as many of the expired as one step may, and takes the rest for ready, or else locked.
local function leave_out_expired(queue, census)
  if (queue.heads.expiry or FOREVER_MS) > now() then return end
  local entries = due_entries(queue, 'expiry', left)
  left = left - #entries
  for _, entry in ipairs(entries) do
    local state = entry.due_at > now() and entry.phase or 'ready'
    census[state] = census[state] - 1
  end
  local unseen = left > 0 and 0 or redis.call('ZCOUNT', queue.retention.key, '0', int(now())) - #entries
  census.locked = math.max(0, census.locked - math.max(0, unseen - census.ready))
  census.ready = math.max(0, census.ready - unseen)
end

local lines = {}
for index, queue in ipairs(open_queues()) do
  local timed_out = ended(queue, 'leased')
  local census = { ready = queue.ready + timed_out + ended(queue, 'locked'), leased = queue.leased - timed_out }
  census.locked = queue.size - census.ready - census.leased
  leave_out_expired(queue, census)
  local fields = { int(census.ready), int(census.leased), int(census.locked), flag(queue.settings.paused) }
  lines[index] = table.concat(fields, '\t')
end
return reply_of('', lines)
