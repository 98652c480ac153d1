-- A message whose lease has run out twice in a row may be what crashes its worker. Such messages run alone, so that
-- the others among them can finish: one at a time in a queue, and in a pull by prefix one for the whole prefix.
-- The rest wait in a line of short locks, and then try again.
--
-- A queue and a prefix each keep when the lease of that one began and ends, and when the line ends.

local Call = require 'call'
local Entry = require 'entry'
local Queue = require 'queue'
local now = Call.now

local Isolation = {}

-- Between two that wait. It bounds how often they try, however many they are.
local GAP_MS = 50

-- They also wait for this share of the time that the one has run, so that a long run is not polled throughout.
local WAIT_SHARE = 0.25

-- Each timeout that a message has had while alone puts it this far behind the line.
local SETBACK_MS = 1000

local function join_line(holder, queue, entry, wait_ms)
  holder.line_end = math.max(holder.line_end + GAP_MS, now() + math.max(GAP_MS, math.floor(wait_ms)))
  Entry.enter(entry, 'locked', holder.line_end + (entry.timeouts - RUNS_ALONE_AFTER_TIMEOUTS) * SETBACK_MS)
  Queue.save(queue, entry)
end

-- Locks a ready entry that must run alone, if another is doing so. Returns whether it has.
function Isolation.hold_back(queue, entry, by_prefix)
  if entry.timeouts < RUNS_ALONE_AFTER_TIMEOUTS then return false end
  local holder = by_prefix and queue.shared.alone_until > now() and queue.shared or queue
  if holder.alone_until <= now() then return false end
  join_line(holder, queue, entry, (now() - holder.alone_since) * WAIT_SHARE)
  return true
end

-- Call it for each entry that has been leased.
function Isolation.note_lease(queue, entry, by_prefix)
  if entry.timeouts < RUNS_ALONE_AFTER_TIMEOUTS then return end
  for _, holder in ipairs({ queue, by_prefix and queue.shared or nil }) do
    holder.alone_since, holder.alone_until = now(), entry.due_at_ms
  end
end

-- Call it before a lease is extended, or with 0 before it is settled or released.
function Isolation.move_lease_end(queue, entry, until_ms)
  if entry.timeouts < RUNS_ALONE_AFTER_TIMEOUTS then return end
  for _, holder in ipairs({ queue, queue.shared }) do
    if holder.alone_until == entry.due_at_ms then holder.alone_until = until_ms end
  end
end

-- For an entry that is ready again after a timeout. If it ran alone, those that waited for it go first.
function Isolation.give_way(queue, entry)
  if entry.timeouts <= RUNS_ALONE_AFTER_TIMEOUTS then return end
  entry.put_off = Entry.RETRIED
  local holder = queue.shared.line_end > now() and queue.shared or queue
  if holder.line_end > now() then join_line(holder, queue, entry, 0) end
end

return Isolation
