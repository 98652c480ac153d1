-- A prefix's queues that can deliver stand in line, by a ticket each, below zero in its `turns` set.
-- Those that can later wait above zero, by that time. The others are not in it, so they cost a pull nothing.
--
-- Under `shared_max_in_flight`, a queue with leases is in the set a second time: after a tab, in a band above
-- all time, by when its first lease ends.

local Call = require 'call'
local Flow = require 'flow'
local Text = require 'text'
local now, int = Call.now, Text.int

local Turns = { LINE_START = -9e15 }

function Turns.new_ticket(shard)
  shard.ticket = shard.ticket + 1
  return shard.ticket
end

function Turns.lease_member(queue)
  return '\t' .. queue.name
end

local function first_score(prefix, lowest, highest)
  return tonumber(redis.call('ZRANGEBYSCORE', prefix.turns_key, lowest, int(highest), 'WITHSCORES', 'LIMIT', '0', '1')[2] or '')
end

-- When the first of the queues that are not in line can deliver.
function Turns.first_waiting_at(prefix)
  return first_score(prefix, '0', FOREVER_MS) or FOREVER_MS
end

-- When any can, by its own limits. Below zero if one is in line.
function Turns.first_at(prefix)
  return first_score(prefix, '-inf', FOREVER_MS) or FOREVER_MS
end

-- It is read once, and again only after the set has been written.
function Turns.first_lease_end(prefix)
  prefix.first_lease_end = prefix.first_lease_end
    or (first_score(prefix, int(BAND_WIDTH), BAND_WIDTH + FOREVER_MS) or BAND_WIDTH + FOREVER_MS) - BAND_WIDTH
  return prefix.first_lease_end
end

function Turns.with_ended_leases(prefix)
  local names = redis.call('ZRANGEBYSCORE', prefix.turns_key, int(BAND_WIDTH), int(BAND_WIDTH + now()), 'LIMIT', '0', int(QUEUE_LIMIT))
  for index, member in ipairs(names) do names[index] = string.sub(member, 2) end
  return names
end

-- A nil score takes the member out.
local function file(queue, writes, member, score)
  local changes = writes[queue.turns_key] or { added = {}, removed = {} }
  writes[queue.turns_key] = changes
  if score then Call.push_pair(changes.added, int(score), member) else table.insert(changes.removed, member) end
end

local function note_leases(queue, writes)
  local is_limited = queue.shared.max_in_flight ~= nil
  local before, at = queue.lease_filed_at, is_limited and Flow.first_lease_end(queue) or 0
  queue.lease_filed_at = at
  if at ~= before or queue.is_misfiled then
    file(queue, writes, Turns.lease_member(queue), at > 0 and BAND_WIDTH + at or nil)
  end
end

-- `queue.ticket`, if set, is the place that it takes if it can deliver. Otherwise it keeps its own.
function Turns.note(shard, queue, writes)
  note_leases(queue, writes)
  local before, at = queue.turn_at, Flow.deliverable_at(queue)
  queue.turn_at = at
  local is_due_already = at == 0 and (before == 0 or before ~= FOREVER_MS and before <= now())
  local must_move = at == 0 and queue.ticket or queue.is_misfiled
  if (at == before or is_due_already) and not must_move then return end
  local score = at == 0 and Turns.LINE_START + (queue.ticket or Turns.new_ticket(shard)) or at
  file(queue, writes, queue.name, at ~= FOREVER_MS and score or nil)
end

function Turns.write(writes, prefixes)
  for _, prefix in ipairs(prefixes) do
    if writes[prefix.turns_key] then prefix.first_lease_end = nil end
  end
  for key, changes in pairs(writes) do
    Call.write_all('ZADD', key, changes.added)
    Call.write_all('ZREM', key, changes.removed)
  end
end

return Turns
