-- Replies, for each queue, with how many are ready, leased and locked, and whether it is paused.

local Call = require 'call'
local Queue = require 'queue'
local Sets = require 'sets'
local Shard = require 'shard'
local Text = require 'text'
local now, int = Call.now, Text.int

local function ended(queue, phase)
  if (queue.heads[phase] or FOREVER_MS) > now() then return 0 end
  return redis.call('ZCOUNT', queue.order.key, int(Sets.BANDS[phase]), int(Sets.BANDS[phase] + now()))
end

local left = STEP_LIMIT

-- Looks at as many of the expired as one step may, and takes the rest for ready, or else locked.
local function leave_out_expired(queue, depth)
  if (queue.heads.expiry or FOREVER_MS) > now() then return end
  local entries, has_more = Queue.due_entries(queue, 'expiry', left)
  left = left - #entries
  for _, entry in ipairs(entries) do
    local state = entry.due_at_ms > now() and entry.phase or 'ready'
    depth[state] = depth[state] - 1
  end
  local unseen = not has_more and 0 or redis.call('ZCOUNT', queue.retention.key, '0', int(now())) - #entries
  depth.locked = math.max(0, depth.locked - math.max(0, unseen - depth.ready))
  depth.ready = math.max(0, depth.ready - unseen)
end

local lines = {}
for index, queue in ipairs(Shard.open()) do
  local timed_out = ended(queue, 'leased')
  local depth = { ready = queue.ready + timed_out + ended(queue, 'locked'), leased = queue.leased - timed_out }
  depth.locked = queue.size - depth.ready - depth.leased
  leave_out_expired(queue, depth)
  lines[index] = Text.line(int(depth.ready), int(depth.leased), int(depth.locked), Text.flag(queue.settings.paused))
end
return Call.reply('', lines)
