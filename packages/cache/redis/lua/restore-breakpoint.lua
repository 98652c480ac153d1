-- Gives a breakpoint to messages that have saved none of their own.
-- Item: id; `generation` and `breakpoint`.

local Call = require 'call'
local Entry = require 'entry'
local Items = require 'items'
local Queue = require 'queue'
local Text = require 'text'

local stamp = Call.parameters.stamp

return Items.for_each(function(queue, _, entry, item)
  local given = Text.named(item)
  if not entry or entry.generation ~= given.generation or entry.phase == 'removing' or entry.phase == 'dying' then return false end
  if entry.breakpoint == given.breakpoint then return true end
  local has_run = entry.version + entry.acks + entry.nacks > 0 or string.find(entry.extras, '"redrivenFrom"', 1, true)
  if has_run and entry.breakpoint ~= '""' then return false end
  Entry.take_step(entry, stamp)
  entry.breakpoint = given.breakpoint
  Queue.save(queue, entry)
  return true
end)
