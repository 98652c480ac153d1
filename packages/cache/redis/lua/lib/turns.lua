-- A prefix's queues that can deliver stand in line, by a ticket each, below zero in its `turns` set.
-- Those that can later wait above zero, by that time. The others are not in it, so they cost a pull nothing.

local LINE_START = -9e15

local function new_ticket(shard)
  shard.ticket = shard.ticket + 1
  return shard.ticket
end

-- `queue.ticket`, if set, is the place that it takes if it can deliver. Otherwise it keeps its own.
local function note_turn(shard, queue, writes)
  local before, at = queue.turn_at, deliverable_at(queue)
  queue.turn_at = at
  local is_due_already = at == 0 and (before == 0 or before ~= FOREVER_MS and before <= now())
  if (at == before or is_due_already) and not (at == 0 and queue.ticket) then return end

  local changes = writes[queue.turns_key] or { added = {}, removed = {} }
  writes[queue.turns_key] = changes
  if at == FOREVER_MS then
    table.insert(changes.removed, queue.name)
  else
    push_pair(changes.added, int(at > 0 and at or LINE_START + (queue.ticket or new_ticket(shard))), queue.name)
  end
end

local function write_turns(writes)
  for key, changes in pairs(writes) do
    write_all('ZADD', key, changes.added)
    write_all('ZREM', key, changes.removed)
  end
end
