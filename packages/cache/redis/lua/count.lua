-- Replies with the recovered flag and the size of the queue, or of the shard if none is given.

local Shard = require 'shard'
local Tally = require 'tally'
local Text = require 'text'
local int = Text.int

local counted = Shard.open()[1] or Tally.decode_depth(Shard.fields['depth:'])
return { Text.flag(Shard.is_recovered), int(counted.size) }
