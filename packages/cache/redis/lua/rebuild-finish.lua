-- Moves the recovery cursor from `cursor` to `next_cursor`, unless the shard was emptied again or someone else has
-- moved it. Cursors are JSON, and null ends the rebuild.

local Call = require 'call'
local Rebuild = require 'rebuild'
local Shard = require 'shard'
local Text = require 'text'

local given = Call.parameters
Shard.open('cursor', 'owes_recheck')
local fields = Shard.fields
if fields.epoch ~= given.epoch or fields.cursor ~= given.cursor then return {} end
if given.next_cursor ~= 'null' then
  redis.call('HSET', Call.SHARD, 'cursor', given.next_cursor, 'claimed_until', '0')
elseif fields.owes_recheck == '1' then
  Rebuild.start_recheck(fields)
else
  redis.call('HSET', Call.SHARD, 'cursor', 'null', 'recovered', '1', 'rebuilt_at', Text.int(Call.now()))
end
return {}
