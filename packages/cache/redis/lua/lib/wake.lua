-- Decides when to wake a worker. Every commit asks, so every way in which work becomes deliverable is covered.

local Call = require 'call'
local Workers = require 'workers'
local Flow = require 'flow'
local Holds = require 'holds'
local Settings = require 'settings'
local Text = require 'text'
local Turns = require 'turns'
local now, int = Call.now, Text.int

local Wake = {}

-- A wake-up cannot be recalled, so one for later than this is left to the housekeeper, which comes by sooner.
local HORIZON_MS = 180000

-- Work for this many pulls is a backlog, which waits for no window.
local BACKLOG_PULLS = 4

-- Delays are whole seconds. A wake-up may come this much late, and otherwise comes early for its worker to wait.
local MAX_LATE_MS = 500

-- Within this long of a lock's end, a worker should be on its way.
local MAX_LOCK_LATE_MS = 700

local function deliverable_in(queue)
  return Flow.deliverable_at(queue) == 0 and math.max(1, math.min(queue.ready, Holds.own_allowance(queue))) or 0
end

-- How many messages the queues' own limits allow now, at least; and if none, from when. Of a prefix's queues
-- it knows only the call's, and counts one message for each other that is in line.
local function own_work_of(target, prefix)
  if prefix.settings.paused then return 0, FOREVER_MS end
  local further = 0
  for _, queue in ipairs(prefix.queues) do
    if target.level == 'queue' and queue.name == target.name then return deliverable_in(queue), Flow.deliverable_at(queue) end
    further = further + math.max(0, deliverable_in(queue) - 1)
  end
  local in_line = redis.call('ZCOUNT', prefix.turns_key, '-inf', int(now()))
  if in_line > 0 then return in_line + further, 0 end
  return 0, Turns.first_waiting_at(prefix)
end

local function work_of(target, prefix)
  local ready, next_at = own_work_of(target, prefix)
  local lifts_at = next_at < FOREVER_MS and Holds.shared_lift(prefix)
  if not lifts_at then return math.min(ready, Holds.shared_allowance(prefix)), next_at end
  -- A pull would take an ended lease back, and so have room.
  if lifts_at <= now() then return math.min(ready, 1), next_at end
  return 0, math.max(next_at, lifts_at)
end

local function wake_ups_due_by(target, latest)
  local count = 0
  for _, due_at in ipairs(target.wake_ups) do
    if due_at <= latest then count = count + 1 end
  end
  return count
end

-- Sends wake-ups until `wanted` are to come by `latest`.
local function wake(target, wanted, at, latest)
  local missing = math.min(wanted, target.max_workers - #target.workers) - wake_ups_due_by(target, latest)
  local delay_s = math.ceil((at - now()) / 1000)
  if now() + delay_s * 1000 > latest then delay_s = delay_s - 1 end
  local due_at = math.max(at, now() + delay_s * 1000)
  for _ = 1, missing do
    table.insert(target.wake_ups, due_at)
    table.insert(Call.wake_ups, Text.line(target.number, int(due_at), int(delay_s), int(due_at - now() - delay_s * 1000)))
  end
end

-- Work that follows quiet gets all the workers that it needs at once. After that, one more comes each window.
local function wake_for_ready(target, untaken)
  local workers, window_end = math.ceil(untaken / target.concurrency), target.joined_at + target.window_ms
  if untaken >= BACKLOG_PULLS * target.concurrency then return wake(target, workers, now(), now()) end
  local latest = math.max(now(), window_end + MAX_LATE_MS)
  local is_quiet = window_end <= now() and #target.workers == 0 and wake_ups_due_by(target, latest) == 0
  wake(target, is_quiet and workers or 1, math.max(now(), window_end), latest)
end

local function wake_for_later(target, next_at)
  -- Running workers renew their own leases, whose ends lie beyond this and are no work.
  local horizon = HORIZON_MS
  for _, worker in ipairs(target.workers) do horizon = math.min(horizon, (worker.expires_at - now()) * 2 / 3) end
  if next_at > now() + horizon then return end
  local at = math.max(next_at, target.joined_at + target.window_ms)
  wake(target, 1, at, math.max(at, math.min(at + MAX_LATE_MS, next_at + MAX_LOCK_LATE_MS)))
end

local function plan(target, prefix)
  local ready, next_at = 0, FOREVER_MS
  if not Workers.are_all_running(target) then ready, next_at = work_of(target, prefix) end
  local is_unanswered = ready > 0 and #target.workers == 0
  target.unanswered_since = is_unanswered and (target.unanswered_since > 0 and target.unanswered_since or now()) or 0

  local room = 0
  for _, worker in ipairs(target.workers) do
    if worker.room_until > now() then room = room + worker.room end
  end
  if ready > room then
    wake_for_ready(target, ready - room)
  elseif room == 0 then
    wake_for_later(target, next_at)
  end
end

-- Call it once the turns are written. Adds to the arguments of an HSET.
function Wake.note(shard, prefixes_by_name, changes)
  for _, target in ipairs(Workers.targets) do
    local prefix = prefixes_by_name[Settings.prefix_of(target.name)]
    if not target.is_sibling or prefix.max_in_flight or prefix.rate or prefix.was_locked then
      plan(target, prefix)
      local text = Workers.encode(target)
      if text ~= shard.fields[target.field] then Call.push_pair(changes, target.field, text) end
    end
  end
end

return Wake
