-- Keeps the highest version of each queue's or prefix's settings.
-- Item: level, settings line.

local Agenda = require 'agenda'
local Call = require 'call'
local Flow = require 'flow'
local Prefix = require 'prefix'
local Settings = require 'settings'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

local function have_same_due_times(first, second)
  first, second = Settings.of(first), Settings.of(second)
  for _, name in ipairs(DUE_TIME_SETTINGS) do
    if first[name] ~= second[name] then return false end
  end
  return true
end

local fields, replans = {}, {}
for _, queue in ipairs(Shard.open()) do
  for level, line in string.gmatch(queue.items, '(%a+)\t([^\n]*)') do
    local is_later = Settings.version_of(line) > Settings.version_of(queue.lines[level])
    if is_later then
      if level == 'prefix' and not have_same_due_times(line, queue.lines.prefix) then
        Call.push_pair(fields, Agenda.member('replan', queue.name), int(Settings.version_of(line)) .. '\t')
        Agenda.schedule(replans, 'replan', queue.name, 0)
      end
      queue.lines[level] = line
      Shard.apply_settings(queue)
      if level == 'prefix' then Prefix.apply_settings(queue.shared, line) end
      local locked_until = Settings.of(line).locked_until
      if locked_until and locked_until > Call.now() then Flow.lock_until(queue, level, locked_until) end
      Call.push_pair(fields, Settings.field(level, queue.name), line)
    end
  end
end
Call.write_all('ZADD', Call.AGENDA, replans)
Shard.commit(fields)
return {}
