-- What a pull from one queue carries, and so needs no script of its own: the drops that end earlier
-- removals, and the worker's settles.

local Items = require 'items'
local Orphans = require 'orphans'
local Queue = require 'queue'
local Sets = require 'sets'
local Verdict = require 'verdict'

local Carried = { outcomes = {} }

-- Wide entries that leave less than this share of a step's bytes leave the lease to another script.
local SHARE_FOR_LEASE = 0.75

-- The queue's first `drop_count` items are drops, and the others settles. The entries of `ready_ids` are
-- fetched with theirs. Returns false if a settle is left for the caller to finish, before anything is leased.
function Carried.carry(queue, drop_count, stamp, ready_ids)
  local ids, rests = Items.split(queue.items)
  local results, is_finished, marks_removals = {}, true, false
  for index, id in ipairs(ready_ids) do ids[#rests + index] = id end
  for index, rest in ipairs(rests) do
    local entry = Queue.open(queue, ids, index)
    if index <= drop_count then
      Orphans.drop(queue, ids[index], entry, rest)
    else
      results[index - drop_count] = Verdict.apply(queue, ids[index], entry, rest, stamp)
      is_finished = is_finished and entry and not entry.lacks_slot
      marks_removals = marks_removals or entry and entry.phase == 'removing'
    end
    if not Queue.may_open_more(SHARE_FOR_LEASE) then is_finished = false break end
  end
  -- Taken now, since the lease may go on to change the same entries.
  for index, result in ipairs(results) do Carried.outcomes[index] = Items.outcome_of(queue, ids[drop_count + index], result) end
  Sets.plan(queue, queue.order)
  if marks_removals then Sets.spare_removals_head(queue) end
  Queue.start_next_step()
  return is_finished
end

return Carried
