-- Reads the shard's recovery marker, and makes one if it is missing.
-- Replies with 'done', with 'busy', or with 'open', the epoch and the cursor.

local Call = require 'call'
local Shard = require 'shard'
local Text = require 'text'
local now, int = Call.now, Text.int

local fresh_epoch, claim_ms = Call.parameters()
Shard.open('cursor', 'claimed_until')
if Shard.is_recovered then return { 'done' } end
if not Shard.fields.epoch then Shard.start_rebuild('null', fresh_epoch) end
if claim_ms ~= '0' then
  if tonumber(Shard.fields.claimed_until) > now() then return { 'busy' } end
  redis.call('HSET', Call.SHARD, 'claimed_until', int(now() + claim_ms))
end
return { 'open', Shard.fields.epoch, Shard.fields.cursor }
