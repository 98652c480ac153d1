-- Undoes deliveries.
-- Item: id, receipt; and for a deferral, its terms by name.

local Call = require 'call'
local Entry = require 'entry'
local Flow = require 'flow'
local Isolation = require 'isolation'
local Items = require 'items'
local Orphans = require 'orphans'
local Queue = require 'queue'
local Text = require 'text'

local refunds, stamp = Call.parameters.refunds, Call.parameters.stamp

local function defer(queue, entry, terms)
  Entry.take_step(entry, stamp)
  entry.put_off, entry.deferral_reason = Entry.DEFERRED, terms.reason or '""'
  entry.locked_until_ms, entry.breakpoint = Entry.own_lock_end(terms) or 0, terms.breakpoint or entry.breakpoint
  Flow.lock(queue, terms)
end

return Items.for_each(function(queue, id, entry, item)
  local receipt, deferral = string.match(item, '^([^\t]*)\t?(.*)$')
  Orphans.settle(queue, id, entry, receipt)
  if not (entry and Entry.has_receipt(entry, receipt)) then return false end
  if entry.phase ~= 'leased' then return deferral ~= '' and entry.put_off == Entry.DEFERRED end
  entry.attempt = entry.attempt - 1
  Isolation.move_lease_end(queue, entry, 0)
  if refunds then Flow.refund(queue) end
  if deferral ~= '' then defer(queue, entry, Text.named(deferral)) end
  Entry.requeue(entry)
  Queue.save(queue, entry)
  return true
end)
