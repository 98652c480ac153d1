-- Reads the shard's recovery marker, and makes one if it is missing.
-- Replies with 'done', with 'busy', or with 'open', the epoch and the cursor.

local Call = require 'call'
local Rebuild = require 'rebuild'
local Shard = require 'shard'
local Text = require 'text'
local now, int = Call.now, Text.int

local claim_ms = tonumber(Call.parameters.claim_ms)
Shard.open('cursor', 'claimed_until')
if Shard.is_recovered() then return { 'done' } end
Rebuild.start_if_lost(Shard.fields, Call.parameters.fresh_epoch)
if claim_ms > 0 then
  if tonumber(Shard.fields.claimed_until) > now() then return { 'busy' } end
  redis.call('HSET', Call.SHARD, 'claimed_until', int(now() + claim_ms))
end
return { 'open', Shard.fields.epoch, Shard.fields.cursor }
