-- Undoes deliveries.
-- Item: id, receipt; and for a deferral its queue lock, prefix lock, lock, lock's end, and breakpoint or ''.

local Call = require 'call'
local Entry = require 'entry'
local Flow = require 'flow'
local Items = require 'items'
local Queue = require 'queue'
local Text = require 'text'

local refunds, stamp = Call.parameters()

local function defer(queue, entry, queue_lock_ms, prefix_lock_ms, lock_ms, lock_until_ms, breakpoint)
  Entry.take_step(entry, stamp)
  entry.put_off, entry.locked_until_ms = Entry.DEFERRED, Entry.own_lock_end(lock_ms, lock_until_ms) or 0
  if breakpoint ~= '' then entry.breakpoint = breakpoint end
  Flow.lock(queue, queue_lock_ms, prefix_lock_ms)
end

return Items.for_each(function(queue, _, entry, item)
  local receipt, deferral = string.match(item, '^([^\t]*)\t?(.*)$')
  if not (entry and Entry.has_receipt(entry, receipt)) then return false end
  if entry.phase ~= 'leased' then return deferral ~= '' and entry.put_off == Entry.DEFERRED end
  entry.attempt = entry.attempt - 1
  if refunds == '1' then Flow.refund(queue) end
  if deferral ~= '' then defer(queue, entry, unpack(Text.fields_of(deferral))) end
  Entry.requeue(entry)
  Queue.save(queue, entry)
  return true
end)
