-- Replies with the first of one queue's entries, in the order of eviction.

local Call = require 'call'
local Items = require 'items'
local Queue = require 'queue'
local Sets = require 'sets'
local Shard = require 'shard'

local limit = tonumber((Call.parameters()))
local queue = Shard.open()[1]
for _, entry in ipairs((Queue.entries_at(queue, Sets.ids_after(queue.retention, '', '', limit), limit))) do
  Items.list(queue, entry)
end
Shard.commit()
return Items.reply('')
