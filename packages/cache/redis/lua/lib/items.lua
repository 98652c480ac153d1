-- The two shapes that most scripts have: a step for each item, and a list of entries.

local Call = require 'call'
local Queue = require 'queue'
local Sets = require 'sets'
local Shard = require 'shard'
local Text = require 'text'
local DIGITS = Text.DIGITS

local Items = {}

-- Calls step(queue, id, entry or false, the rest of the item) for each item, in order, and commits.
-- Replies with the recovered flag, then for each item what step returned and the final entry. If the
-- entries are wide it stops short, and the caller sends the other items again.
function Items.for_each(step)
  local queues = Shard.open()
  for _, queue in ipairs(queues) do
    local ids, rests, outcomes, count = {}, {}, {}, 0
    for id, rest in string.gmatch(Queue.may_open_more() and queue.items or '', '([^\t\n]+)\t([^\n]*)') do
      count = count + 1
      ids[count], rests[count] = id, rest
    end
    for index = 1, count do
      outcomes[index] = step(queue, ids[index], Queue.open(queue, ids, index), rests[index]) and '1' or '0'
      if not Queue.may_open_more() then break end
    end
    queue.ids, queue.outcomes = ids, outcomes
  end
  Shard.commit()
  local lines = {}
  for _, queue in ipairs(queues) do
    for index, outcome in ipairs(queue.outcomes) do
      local entry = queue.entries[queue.ids[index]]
      lines[#lines + 1] = outcome .. (entry and entry.line or '')
    end
  end
  return Call.reply(Text.flag(Shard.is_recovered), lines)
end

local listed = {}

-- Puts an entry in the reply, as it is by the end of the script.
function Items.list(queue, entry)
  listed[#listed + 1], entry.queue = entry, queue
end

-- Call it after the commit, which encodes the entries. Each line is its kind, its queue's number and
-- an id; then for `listed` and `out` the entry, and for `back` the phase that it was taken back from.
function Items.reply(header)
  local lines = {}
  local function add(kind, queue, id, text)
    lines[#lines + 1] = kind .. '\t' .. DIGITS[queue.number] .. '\t' .. id .. '\t' .. text
  end
  for _, entry in ipairs(listed) do add('listed', entry.queue, entry.id, entry.line) end
  for _, queue in ipairs(Shard.queues) do
    for _, entry in ipairs(queue.out_of_attempts) do add('out', queue, entry.id, entry.line) end
    for _, pair in ipairs(queue.taken_back) do add('back', queue, unpack(pair)) end
  end
  return Call.reply(header, lines)
end

-- For the housekeeper's scripts: calls step(queue, limit) with each queue's share of `total`, and
-- commits. The step returns how many entries it handled, and whether it left any.
function Items.for_each_queue(total, step)
  local queues = Shard.open()
  for index, queue in ipairs(queues) do
    local handled, has_more = step(queue, math.ceil(total / (#queues - index + 1)))
    total = total - handled
    -- The agenda had it due, so the summary may be wrong.
    if handled == 0 and not has_more then Sets.distrust_summary(queue) end
  end
  Shard.commit()
  return Items.reply('')
end

return Items
