-- What both of a pull's scripts end with.

local Call = require 'call'
local Workers = require 'workers'
local Holds = require 'holds'
local Queue = require 'queue'
local Shard = require 'shard'
local Text = require 'text'
local now, int = Call.now, Text.int

local Pull = {}

-- Call it when a pull has found nothing, and before the commit. Returns whether that ends the pull.
function Pull.end_if_last(is_last)
  if not is_last or not Shard.is_recovered() then return false end
  Workers.dismiss_if_idle()
  Queue.count(Shard.queues[1], 'empty_pull', '')
  return true
end

-- Whether only ended leases, of queues that the script has not opened, hold the prefix back.
function Pull.awaits_take_back(prefix)
  return (Holds.shared_lift(prefix) or FOREVER_MS) <= now()
end

-- The recovered flag, the time, the next due time, and whether it ended an empty pull or awaits a take-back.
function Pull.status(next_due, has_ended, awaits_take_back)
  return Text.line(Text.flag(Shard.is_recovered()), int(now()), int(Workers.refuses_caller() and FOREVER_MS or next_due),
    Text.flag(has_ended), Text.flag(awaits_take_back))
end

return Pull
