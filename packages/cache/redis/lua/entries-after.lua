-- Replies with whether it reached the end of a phase, and with the entries of one queue that come after
-- a place in that phase.

local Call = require 'call'
local Items = require 'items'
local Queue = require 'queue'
local Sets = require 'sets'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

local phase, rank, id, limit = Call.parameters()
limit = tonumber(limit)
local queue = Shard.open()[1]
local score = phase == 'ready' and rank or int(Sets.BANDS[phase] + math.min(tonumber(rank), FOREVER_MS))
local entries, has_more = Queue.entries_at(queue, Sets.ids_after(queue.order, score, id, limit + 1), limit)
for _, entry in ipairs(entries) do
  if entry.phase == phase then Items.list(queue, entry) else has_more = false end
end
Shard.commit()
return Items.reply(Text.flag(not has_more))
