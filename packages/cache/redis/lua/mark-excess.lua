-- Saves how far one queue's eviction has come. Once its check has ended, marks some of the excess for
-- removal, and replies with that.
-- At most `allowed` may be evicted. `cursor` is the check's, as JSON.

local Call = require 'call'
local Entry = require 'entry'
local Items = require 'items'
local Orphans = require 'orphans'
local Queue = require 'queue'
local Sets = require 'sets'
local Shard = require 'shard'
local Text = require 'text'
local now, int = Call.now, Text.int

-- So that checking a large queue costs about 2,000 reads a minute.
local PAUSE_MS_PER_ENTRY = 30

local queue, cursor = Shard.open()[1], Call.parameters.cursor
local allowed = Shard.is_recovered() and math.min(tonumber(Call.parameters.allowed), Shard.excess_of(queue)) or 0

if cursor == 'null' and allowed > 0 then
  local limit = math.min(allowed, STEP_LIMIT)
  for _, entry in ipairs((Queue.entries_at(queue, Sets.ids_after(queue.retention, nil, nil, limit), limit))) do
    Orphans.keep_lease(queue, entry)
    Entry.mark_for_removal(entry)
    Queue.save(queue, entry)
    Items.list(queue, entry)
    allowed = allowed - 1
  end
end

if allowed > 0 then
  Shard.commit({ Shard.eviction_field(queue), Text.line(int(allowed), cursor) })
else
  queue.evict_after = queue.size > STEP_LIMIT and now() + PAUSE_MS_PER_ENTRY * queue.size or 0
  Shard.commit()
  redis.call('HDEL', Call.SHARD, Shard.eviction_field(queue))
end
return Items.reply('')
