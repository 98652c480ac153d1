-- Replies with the size of each queue, at one command for them all.

local Call = require 'call'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

local lines = {}
for index, queue in ipairs(Shard.open()) do lines[index] = int(queue.size) end
return Call.reply('', lines)
