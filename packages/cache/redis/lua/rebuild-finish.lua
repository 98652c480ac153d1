-- Moves the recovery cursor, unless the shard was emptied again or someone else has moved it.
-- Cursors are JSON; a next cursor of null ends the rebuild.

local Call = require 'call'
local Text = require 'text'
local now, int = Call.now, Text.int

local expected_epoch, expected_cursor, next_cursor = Call.parameters()
local epoch, cursor = unpack(redis.call('HMGET', Call.SHARD, 'epoch', 'cursor'))
if epoch == expected_epoch and cursor == expected_cursor then
  local ending = next_cursor == 'null' and { 'recovered', '1', 'rebuilt_at', int(now()) } or {}
  redis.call('HSET', Call.SHARD, 'cursor', next_cursor, 'claimed_until', '0', unpack(ending))
end
return { '' }
