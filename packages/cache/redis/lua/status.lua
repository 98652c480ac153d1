-- The recovery task's one call to an idle shard. It shows the mark that it keeps in storage, and leaves a
-- new one if anything has been written since.
-- Replies with the recovered flag, the shard's size, when its last rebuild ended, and the patrol's position.

local Call = require 'call'
local Marks = require 'marks'
local Shard = require 'shard'
local Tally = require 'tally'
local Text = require 'text'
local int = Text.int

local leaves_mark = Call.parameters() == '1'
Shard.open('rebuilt_at', 'patrol', 'recovery_mark')
if leaves_mark then Shard.check_names() end
local fields = Shard.fields
-- The last run may have failed to save the mark that it left.
local is_current = fields.unmarked ~= '1' and fields.recovery_mark == Call.mark and Marks.has_seat(fields)
if leaves_mark and not is_current then
  local changes = { 'unmarked', '0' }
  Marks.leave(fields, changes)
  Call.push_pair(changes, 'recovery_mark', Call.new_mark)
  Call.write_all('HSET', Call.SHARD, changes)
end
local size = Tally.decode_depth(fields['depth:']).size
return { Text.flag(Shard.is_recovered), int(size), fields.rebuilt_at or '0', fields.patrol or '""' }
