-- Reads the shard's recovery marker, and makes one if it is missing.
-- Replies with 'done', with 'busy', or with 'open', the epoch and the cursor.

local Call = require 'call'
local Shard = require 'shard'
local Text = require 'text'
local now, int = Call.now, Text.int

local fresh_epoch, claim_ms = Call.parameters()
local recovered, epoch, cursor, claimed_until =
  unpack(redis.call('HMGET', Call.SHARD, 'recovered', 'epoch', 'cursor', 'claimed_until'))
if recovered == '1' then return { 'done' } end
if claim_ms ~= '0' then
  if claimed_until and tonumber(claimed_until) > now() then return { 'busy' } end
  redis.call('HSET', Call.SHARD, 'claimed_until', int(now() + claim_ms))
end
if not epoch then epoch, cursor = Shard.start_rebuild(fresh_epoch) end
return { 'open', epoch, cursor }
