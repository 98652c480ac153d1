-- Replies with a page of one queue's entries, in the order of eviction.

local Call = require 'call'
local Items = require 'items'
local Queue = require 'queue'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

local offset, limit = Call.parameters()
local queue = Shard.open()[1]
local entries = Queue.entries_at(queue, redis.call('ZRANGE', queue.retention.key, offset, int(offset + limit - 1)))
Shard.commit()
return Items.list(entries)
