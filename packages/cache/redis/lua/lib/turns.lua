-- A prefix's queues that can deliver stand in line, by a ticket each, below zero in its `turns` set.
-- Those that can later wait above zero, by that time. The others are not in it, so they cost a pull nothing.

local Call = require 'call'
local Flow = require 'flow'
local Text = require 'text'
local now, int = Call.now, Text.int

local Turns = { LINE_START = -9e15 }

function Turns.new_ticket(shard)
  shard.ticket = shard.ticket + 1
  return shard.ticket
end

-- `queue.ticket`, if set, is the place that it takes if it can deliver. Otherwise it keeps its own.
function Turns.note(shard, queue, writes)
  local before, at = queue.turn_at, Flow.deliverable_at(queue)
  queue.turn_at = at
  local is_due_already = at == 0 and (before == 0 or before ~= FOREVER_MS and before <= now())
  local must_move = at == 0 and queue.ticket or queue.is_refiled and at ~= FOREVER_MS
  if (at == before or is_due_already) and not must_move then return end

  local changes = writes[queue.turns_key] or { added = {}, removed = {} }
  writes[queue.turns_key] = changes
  if at == FOREVER_MS then
    table.insert(changes.removed, queue.name)
  else
    Call.push_pair(changes.added, int(at > 0 and at or Turns.LINE_START + (queue.ticket or Turns.new_ticket(shard))), queue.name)
  end
end

function Turns.write(writes)
  for key, changes in pairs(writes) do
    Call.write_all('ZADD', key, changes.added)
    Call.write_all('ZREM', key, changes.removed)
  end
end

return Turns
