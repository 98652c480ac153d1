-- Inserts messages that have no entry, and passes later adds on to those that have one.
-- Item: id, entry line. The outcome of one that is inserted as it came is a bare 1.

local Entry = require 'entry'
local EntryLine = require 'entry-line'
local Items = require 'items'
local Queue = require 'queue'
local Shard = require 'shard'

local function insert(queue, entry)
  if Entry.is_plainly_ready(entry) then return Queue.put(queue, entry.id, entry) end
  Entry.requeue(entry)
  Queue.save(queue, entry)
end

local function outcome_of(queue, id, is_inserted)
  local entry = queue.entries[id]
  return is_inserted and entry.has_changed == nil and '1' or Items.outcome_of(queue, id, is_inserted)
end

local function index(queue, id, entry, line)
  local stored = EntryLine.decode(id, line)
  queue.is_refiled = not Shard.is_recovered
  if not entry then
    insert(queue, stored)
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
end

return Items.for_each(index, outcome_of)
