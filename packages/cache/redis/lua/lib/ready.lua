-- Chooses which of a queue's ready messages goes next: the lowest score, but retries cannot crowd out the others.

local Call = require 'call'
local Entry = require 'entry'
local Orphans = require 'orphans'
local Queue = require 'queue'
local Sets = require 'sets'

local Ready = {}

-- While others of its priority are ready, this many go between two retries.
local OTHERS_PER_RETRY = 3

-- A score from here up is a time in epoch milliseconds, as default scores are. All times are one priority.
local EARLIEST_TIME = 1e12

local passed_over = 0

local function new_lane(lowest, highest, size)
  return { lowest = lowest, highest = highest, size = size, offset = 0, ids = {}, opened = 0 }
end

-- Call it before the first choice, and again if entries have become ready since. `bounds` are scores, as text.
function Ready.start(queue, bounds)
  queue.is_bounded = tonumber(bounds.min_score) > 0 or tonumber(bounds.max_score) < MAX_SCORE
  queue.first_tries = new_lane(bounds.min_score, bounds.max_score, queue.ready - queue.retries)
  queue.later_tries = queue.retries > 0
    and new_lane(Sets.retry_place(bounds.min_score), Sets.retry_place(bounds.max_score), queue.retries)
end

-- Only what is passed over, or score bounds in other queues, make it read past the share.
local function read_on(queue, lane, share)
  if lane.opened < #lane.ids or lane.offset >= lane.size then return end
  local count = lane.offset == 0 and math.max(1, share) or math.min(50 + 4 * lane.offset, STEP_LIMIT)
  local ids = Queue.ids_between(queue, queue.order, lane.lowest, lane.highest, lane.offset, count)
  if not queue.is_bounded and #ids < math.min(count, lane.size - lane.offset) then Sets.report_damage(queue) end
  lane.offset, lane.ids, lane.opened = #ids < count and math.huge or lane.offset + count, ids, 0
end

-- The ids that are likely to be chosen first, for a caller that can fetch their entries with others.
function Ready.first_ids(queue, share)
  read_on(queue, queue.first_tries, share)
  return queue.first_tries.ids
end

-- Whether the step has passed over as many entries as it may.
function Ready.is_exhausted()
  return passed_over >= STEP_LIMIT
end

local function must_stop()
  return Ready.is_exhausted() or not Queue.may_open_more()
end

local function is_deliverable(queue, entry)
  if not Entry.is_expired(entry) then return not Orphans.hold_back(queue, entry) end
  -- Due at once: no caller is about to delete it.
  Entry.enter(entry, 'removing', Call.now())
  Queue.save(queue, entry)
  return false
end

-- Nil if the lane has no more, and false if the step cannot look further.
local function head_of(queue, lane, share)
  while not lane.head do
    read_on(queue, lane, share)
    if lane.opened == #lane.ids then return nil end
    lane.opened = lane.opened + 1
    local entry = Queue.open_listed(queue, lane.ids, lane.opened)
    if entry and is_deliverable(queue, entry) then
      lane.head = entry
    else
      passed_over = passed_over + 1
      if must_stop() then return false end
    end
  end
  return lane.head
end

local function goes_before(retry, other, queue)
  local its_score, other_score = tonumber(retry.score), tonumber(other.score)
  if its_score > other_score then return false end
  local is_same_priority = its_score == other_score or its_score >= EARLIEST_TIME
  return not is_same_priority or queue.since_retry >= OTHERS_PER_RETRY
end

-- The entry to lease next. Nil if there is none, and false if the step cannot look further.
function Ready.next(queue, share)
  if must_stop() then return false end
  local other = head_of(queue, queue.first_tries, share)
  if other == false or not queue.later_tries then return other end
  local retry = head_of(queue, queue.later_tries, share)
  if retry == false then return false end
  return retry and (not other or goes_before(retry, other, queue)) and retry or other
end

-- Call it for the entry that `next` gave, if that is leased.
function Ready.take(queue, entry)
  local is_retry = entry ~= queue.first_tries.head
  local lane = is_retry and queue.later_tries or queue.first_tries
  lane.head, queue.since_retry = nil, is_retry and 0 or math.min(queue.since_retry + 1, OTHERS_PER_RETRY)
end

return Ready
