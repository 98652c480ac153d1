-- Undoes deliveries.
-- Item: id, receipt.

local Call = require 'call'
local Entry = require 'entry'
local Flow = require 'flow'
local Items = require 'items'
local Queue = require 'queue'

local refunds = Call.parameters() == '1'

return Items.for_each(function(queue, _, entry, receipt)
  if not (entry and Entry.is_leased_with(entry, receipt)) then return false end
  entry.attempt = entry.attempt - 1
  if refunds then Flow.refund(queue) end
  Entry.requeue(entry)
  Queue.save(queue, entry)
  return true
end)
