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
Shard.open('rebuilt_at', 'patrol')
local fields = Shard.fields
if leaves_mark and (fields.unmarked == '1' or not Marks.has_seat(fields)) then
  local changes = { 'unmarked', '0' }
  Marks.leave(fields, changes)
  Call.write_all('HSET', Call.SHARD, changes)
end
local size = Tally.decode_depth(fields['depth:']).size
return { Text.flag(Shard.is_recovered), int(size), fields.rebuilt_at or '0', fields.patrol or '""' }
