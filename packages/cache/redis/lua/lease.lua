-- Takes back what is due, then leases the lowest score of each queue in turn.
-- `rounds` is 'own' for a pull from one queue, whose items are for riders.lua. Otherwise each queue's item
-- is its ticket, and it is 'one' if other queues are waiting, or 'many'.
-- Replies with `Pull.status`, what stopped it, the rebuild's epoch and whether it left any message ready; then
-- as `Items.reply` does; and then with the outcomes of the settles.

local Call = require 'call'
local Crew = require 'crew'
local Entry = require 'entry'
local Flow = require 'flow'
local Holds = require 'holds'
local Items = require 'items'
local Pull = require 'pull'
local Queue = require 'queue'
local Riders = require 'riders'
local Sets = require 'sets'
local Shard = require 'shard'
local TakeBack = require 'take-back'
local Text = require 'text'
local Turns = require 'turns'
local now, int = Call.now, Text.int

local amount, min_score, max_score, lease_ms, lease, stamp, max_bytes, rounds, ends_if_empty,
  loaded_in, clears_backlog, drop_count = Call.parameters()
amount, lease_ms, max_bytes, drop_count = tonumber(amount), tonumber(lease_ms), tonumber(max_bytes), tonumber(drop_count)
local queues = Shard.open()
local prefix, wanted = queues[1].shared, amount
local leased, bytes, passed, stopped_by = 0, 0, 0, ''

-- What a queue may still take back once the others have used up STEP_LIMIT.
local SPARE_TAKE_BACKS = math.ceil(STEP_LIMIT / QUEUE_LIMIT)

local function forget_ready_ids(queue)
  queue.offset, queue.window, queue.opened = 0, {}, 0
end

-- Returns whether it left any.
local function take_back()
  local is_backlog = false
  for _, phase in ipairs({ 'leased', 'locked' }) do
    local left = STEP_LIMIT
    for _, queue in ipairs(queues) do
      local taken, has_more = TakeBack.ended(queue, phase, stamp, math.max(left, SPARE_TAKE_BACKS))
      local is_lease_due = phase == 'leased' and (queue.heads.leased or FOREVER_MS) <= now() and not queue.stale_heads.leased
      -- The summary had a lease that the sets lack, and that must not keep its place.
      if is_lease_due and taken == 0 and not has_more then Sets.distrust_summary(queue) end
      left, is_backlog = left - taken, is_backlog or has_more
    end
  end
  for _, queue in ipairs(queues) do
    if #queue.taken_back > 0 or queue.is_damaged then
      Sets.plan(queue, queue.order)
      forget_ready_ids(queue)
    end
  end
  Queue.start_next_step()
  return is_backlog
end

-- Runs rounds of turns, until `take_turn` has said 'done', or each queue has had no more to give.
local function in_turns(waiting, take_turn)
  local line, count = { unpack(waiting) }, #waiting
  repeat
    local staying = 0
    for index = 1, count do
      local outcome = take_turn(line[index])
      if outcome == 'done' then return end
      if outcome == 'more' then line[staying + 1], staying = line[index], staying + 1 end
    end
    count = staying
  until count == 0 or rounds == 'one'
end

-- A dry run, so that each queue's messages are read with one command.
local function share_out(waiting)
  local left = amount
  in_turns(waiting, function(queue)
    queue.share, left = queue.share + 1, left - 1
    return left == 0 and 'done' or queue.share < math.min(queue.allowance, queue.ready) and 'more'
  end)
end

local has_bounds = tonumber(min_score) > 0 or tonumber(max_score) < 2 ^ 53

-- Only expired entries, or score bounds in other queues, make it read past its share.
local function read_ready_ids(queue, share)
  local size = queue.offset == 0 and math.max(1, share) or math.min(50 + 4 * queue.offset, STEP_LIMIT)
  local ids = Queue.ids_between(queue, queue.order, min_score, max_score, queue.offset, size)
  if not has_bounds and #ids < math.min(size, queue.ready - queue.offset) then Sets.report_damage(queue) end
  queue.offset = #ids < size and math.huge or queue.offset + size
  queue.window, queue.opened = ids, 0
end

local function next_live(queue)
  while passed < STEP_LIMIT and Queue.may_open_more() do
    if queue.opened == #queue.window and queue.offset < queue.ready then read_ready_ids(queue, queue.share) end
    if queue.opened == #queue.window then return nil end
    queue.opened = queue.opened + 1
    local entry = Queue.open_listed(queue, queue.window, queue.opened)
    if entry and not Entry.is_expired(entry) then return entry end
    passed = passed + 1
    if entry then
      -- Due at once: no caller is about to delete it.
      Entry.enter(entry, 'removing', now())
      Queue.save(queue, entry)
    end
  end
  stopped_by = (passed < STEP_LIMIT and leased > 0) and 'bytes' or 'expired'
end

local function lease_one(queue)
  local entry = next_live(queue)
  if entry then
    bytes = bytes + REPLY_OVERHEAD_BYTES + entry.content_bytes
      + 2 * (#queue.name + #entry.id) + #entry.breakpoint + #entry.last_reason + #entry.extras
    if bytes > max_bytes and leased > 0 then stopped_by = 'bytes' return 'done' end
  end
  if not entry then return stopped_by ~= '' and 'done' end

  if rounds ~= 'own' then queue.ticket = Turns.new_ticket(Shard) end
  entry.lease, entry.settled_as, entry.put_off, entry.attempt = lease, '', Entry.NOT_PUT_OFF, entry.attempt + 1
  Entry.enter(entry, 'leased', now() + lease_ms)
  Queue.save(queue, entry)
  Items.list(queue, entry)
  leased, queue.taken = leased + 1, queue.taken + 1
  return leased == amount and 'done' or queue.taken < queue.allowance and 'more'
end

-- A worker that removes what it gets makes nothing ready, so one command can fetch the old entries and the new.
local function carry_riders(queue)
  if drop_count > 0 and queue.ready > 0 then read_ready_ids(queue, amount) end
  if not Riders.carry(queue, drop_count, stamp, queue.window) then stopped_by = 'riders' end
  if queue.order.moves_ready then forget_ready_ids(queue) end
end

for _, queue in ipairs(queues) do
  queue.ticket, queue.share, queue.taken = rounds ~= 'own' and tonumber(queue.items) or nil, 0, 0
  forget_ready_ids(queue)
end

local has_riders = rounds == 'own' and queues[1].items ~= ''
if has_riders then carry_riders(queues[1]) end

local epoch, ended_empty, awaits_take_back = '', false, false
if not Shard.is_recovered then
  if not Shard.fields.epoch then Shard.start_rebuild('null', lease) end
  epoch = Shard.fields.epoch
  if epoch ~= loaded_in and stopped_by == '' then stopped_by = 'settings' end
end

if stopped_by == '' then
  -- What is still to be taken back may have the lowest score.
  if take_back() and clears_backlog == '1' then stopped_by = 'backlog' end
  amount = stopped_by == '' and not Crew.refuses_caller() and math.min(amount, Holds.shared_allowance(prefix)) or 0
  local waiting = {}
  for _, queue in ipairs(queues) do
    queue.allowance = amount > 0 and Holds.own_allowance(queue) or 0
    if queue.allowance > 0 and queue.ready > 0 then waiting[#waiting + 1] = queue end
  end
  share_out(waiting)
  in_turns(waiting, lease_one)
  for _, queue in ipairs(waiting) do Flow.charge(queue, queue.taken) end
  Flow.note_pull(rounds == 'own' and queues[1] or prefix)
  Crew.note_room(wanted - leased)
  awaits_take_back = leased == 0 and Pull.awaits_take_back(prefix)
  ended_empty = leased == 0 and stopped_by == '' and not awaits_take_back and Pull.end_if_last(ends_if_empty)
  Shard.commit()
elseif has_riders then
  Shard.commit()
end

local next_due, lifts_at = FOREVER_MS, not prefix.settings.paused and Holds.shared_lift(prefix)
if lifts_at then
  next_due = math.max(lifts_at, rounds == 'own' and Flow.deliverable_at(queues[1]) or Turns.first_at(prefix))
  if stopped_by == '' and rounds ~= 'own' then stopped_by = 'limit' end
else
  for _, queue in ipairs(queues) do next_due = math.min(next_due, Flow.next_due_of(queue)) end
  if rounds ~= 'own' then next_due = math.min(next_due, Turns.first_waiting_at(prefix)) end
end

local left_ready = false
for _, queue in ipairs(queues) do left_ready = left_ready or queue.ready > 0 end

local reply = Items.reply(Text.line(Pull.status(next_due, ended_empty, awaits_take_back), stopped_by, epoch, Text.flag(left_ready)))
table.insert(reply, table.concat(Riders.outcomes, '\n'))
return reply
