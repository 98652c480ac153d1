-- Deletes the settings of each queue or prefix, if they are still of this version.
-- Item: level, version.

local Call = require 'call'
local Settings = require 'settings'
local Shard = require 'shard'

local cleared = {}
for _, queue in ipairs(Shard.open()) do
  for level, version in string.gmatch(queue.items, '(%a+)\t(%d+)') do
    if Settings.version_of(queue.lines[level]) == tonumber(version) then
      cleared[#cleared + 1] = Settings.field(level, queue.name)
    end
  end
end
Call.write_all('HDEL', Call.SHARD, cleared)
return {}
