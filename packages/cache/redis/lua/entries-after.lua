-- Replies with the entries of one queue that come after a place in its order, in the same phase.

local Call = require 'call'
local Items = require 'items'
local Queue = require 'queue'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

local phase, rank, id, limit = Call.parameters()
local queue = Shard.open()[1]
local key = queue.order.key

-- Redis cannot seek to a score and a member, and the id may have moved. A bookmark that sorts just
-- after it can be ranked: ids hold no control characters.
local bookmark = id .. '\1'
redis.call('ZADD', key, phase == 'ready' and rank or int(Queue.BANDS[phase] + math.min(tonumber(rank), FOREVER_MS)), bookmark)
local first = redis.call('ZRANK', key, bookmark)
redis.call('ZREM', key, bookmark)

local entries = {}
for _, entry in ipairs(Queue.entries_at(queue, redis.call('ZRANGE', key, int(first), int(first + limit - 1)))) do
  if entry.phase == phase then entries[#entries + 1] = entry end
end
Shard.commit()
return Items.list(entries)
