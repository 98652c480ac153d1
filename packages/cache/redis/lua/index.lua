-- Inserts messages that have no entry, and passes later adds on to those that have one.
-- Item: id, entry line.

local Entry = require 'entry'
local EntryLine = require 'entry-line'
local Items = require 'items'
local Queue = require 'queue'
local Shard = require 'shard'

return Items.for_each(function(queue, id, entry, line)
  local stored = EntryLine.decode(id, line)
  queue.is_refiled = not Shard.is_recovered
  if not entry then
    Entry.requeue(stored)
    Queue.save(queue, stored)
    return true
  end
  if entry.generation == stored.generation and entry.revision < stored.revision then
    entry.revision, entry.added_at_ms = stored.revision, stored.added_at_ms
    entry.expires_at_ms, entry.content_bytes = stored.expires_at_ms, stored.content_bytes
    entry.reschedule, entry.extras, entry.expired_in_lease = stored.reschedule, stored.extras, 0
    -- The delete is conditional on the old revision, so it can no longer happen.
    if entry.phase == 'removing' then Entry.cancel_removal(entry) end
    local has_new_time = Entry.awaits_reschedule(entry) or Entry.has_new_schedule(entry)
    if entry.phase ~= 'leased' and has_new_time then Entry.requeue(entry) end
    Queue.save(queue, entry)
  end
  return false
end)
