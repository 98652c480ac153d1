-- The recovery task's one call to an idle shard. It shows the mark that it keeps in storage, and leaves a
-- new one if anything has been written since.
-- Replies with the recovered flag, the shard's size, when its last rebuild ended, the patrol's position, and the
-- highest `serial` that it has been shown, which storage must still have.

local Call = require 'call'
local Marks = require 'marks'
local Rebuild = require 'rebuild'
local Shard = require 'shard'
local Tally = require 'tally'
local Text = require 'text'
local int = Text.int

local leaves_mark, serial = Call.parameters.leaves_mark, tonumber(Call.parameters.serial)
Shard.open('rebuilt_at', 'patrol', 'recovery_mark', 'stored_serial')
if leaves_mark then Rebuild.check_names(Shard.fields) end
local fields = Shard.fields
-- The last run may have failed to save the mark that it left.
local is_current = fields.unmarked ~= '1' and fields.recovery_mark == Call.mark and Marks.has_seat(fields)
if leaves_mark and not is_current then
  local changes = { 'unmarked', '0' }
  Marks.leave(fields, changes)
  Call.push_pair(changes, 'recovery_mark', Call.new_mark)
  Call.write_all('HSET', Call.SHARD, changes)
end
local stored_serial = tonumber(fields.stored_serial or '0')
if serial > stored_serial then redis.call('HSET', Call.SHARD, 'stored_serial', int(serial)) end
local size = Tally.decode_depth(fields['depth:']).size
return { Text.flag(Shard.is_recovered()), int(size), fields.rebuilt_at or '0', fields.patrol or '""', int(stored_serial) }
