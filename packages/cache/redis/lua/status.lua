-- The recovery task's one call to an idle shard. It shows the last write that it keeps in storage, and with
-- `renews` counts a new one if anything has been written since.
-- Replies with the recovered flag, the shard's size, when its last rebuild ended, the consistency scan's position, and the
-- highest `serial` that it has been shown, which storage must still have.

local Call = require 'call'
local LastWrite = require 'last-write'
local Rebuild = require 'rebuild'
local Shard = require 'shard'
local Stats = require 'stats'
local Text = require 'text'
local int = Text.int

local renews, serial = Call.parameters.renews, tonumber(Call.parameters.serial)
Shard.open('rebuilt_at', 'scan', 'recovery_write', 'stored_serial')
if renews then Rebuild.check_names(Shard.fields) end
local fields = Shard.fields
-- The last run may have failed to save the write that it counted.
local is_current = fields.has_new_writes ~= '1' and fields.recovery_write == Call.last_write and LastWrite.has_counter(fields)
if renews and not is_current then
  local changes = { 'has_new_writes', '0' }
  LastWrite.count(fields, changes)
  Call.push_pair(changes, 'recovery_write', Call.new_last_write)
  Call.write_all('HSET', Call.SHARD, changes)
end
local stored_serial = tonumber(fields.stored_serial or '0')
if serial > stored_serial then redis.call('HSET', Call.SHARD, 'stored_serial', int(serial)) end
local size = Stats.decode_depth(fields['depth:']).size
return { Text.flag(Shard.is_recovered()), int(size), fields.rebuilt_at or '0', fields.scan or '""', int(stored_serial) }
