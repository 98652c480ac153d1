-- The two shapes that most scripts have: a step for each item, and a list of entries.

local Call = require 'call'
local Queue = require 'queue'
local Shard = require 'shard'
local Text = require 'text'

local Items = {}

-- Calls step(queue, id, entry or false, the rest of the item) for each item, in order, and commits.
-- Replies with the recovered flag, then for each item what step returned and the final entry.
function Items.for_each(step)
  local opened = Shard.open()
  for _, queue in ipairs(opened) do
    local ids, outcomes, count = {}, {}, 0
    for id, rest in string.gmatch(queue.items, '([^\t\n]+)\t([^\n]*)') do
      count = count + 1
      ids[count], outcomes[count] = id, rest
    end
    Queue.load(queue, ids)
    for index = 1, count do
      outcomes[index] = step(queue, ids[index], queue.entries[ids[index]], outcomes[index]) and '1' or '0'
    end
    queue.ids, queue.outcomes = ids, outcomes
  end
  Shard.commit()
  local lines = {}
  for _, queue in ipairs(opened) do
    for index, id in ipairs(queue.ids) do
      local entry = queue.entries[id]
      lines[#lines + 1] = queue.outcomes[index] .. (entry and entry.line or '')
    end
  end
  return Call.reply(Text.flag(Shard.is_recovered), lines)
end

-- Call it after the commit, which encodes the entries.
function Items.list(entries)
  local lines = {}
  for index, entry in ipairs(entries) do lines[index] = entry.id .. '\t' .. entry.line end
  return Call.reply('', lines)
end

return Items
