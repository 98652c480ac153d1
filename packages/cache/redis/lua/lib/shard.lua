-- Opens the call's queues and commits them, keeping the shard's indexes true: the summaries, the
-- tallies, the agenda, the names and the turns. So nothing ever has to scan for a queue.

local Agenda = require 'agenda'
local Call = require 'call'
local Flow = require 'flow'
local Queue = require 'queue'
local Settings = require 'settings'
local Summary = require 'summary'
local Tally = require 'tally'
local Text = require 'text'
local Turns = require 'turns'
local int = Text.int

local Shard = { queues = {} }

function Shard.excess_of(queue)
  return math.max(0, queue.size - (queue.settings.max_elements or math.huge))
end

-- When each task is next due; nil for never.
local function agenda_of(queue)
  return {
    timeout = queue.heads.leased,
    unlock = queue.heads.locked,
    ttl = not Summary.holds_entries(queue) and queue.forget_at or Flow.earlier(queue.heads.expiry, queue.heads.removing),
    ['max-elements'] = queue.excess > 0 and 0 or nil,
    ['dead-letters'] = queue.heads.dying,
  }
end

local function summary_field(queue) return 'queue:' .. queue.name end

function Shard.apply_settings(queue)
  queue.settings = Settings.of(queue.lines.queue, queue.lines.prefix)
  queue.is_paused_itself = queue.settings.paused and Settings.of(queue.lines.queue).paused
end

local function restore(queue, fields)
  local summary = fields[summary_field(queue)]
  Summary.restore(queue, summary)
  queue.lines = {
    queue = fields[Settings.field('queue', queue.name)],
    prefix = fields[Settings.field('prefix', queue.prefix)],
  }
  Shard.apply_settings(queue)
  queue.before = {
    summary = summary,
    size = queue.size,
    ready = queue.ready,
    leased = queue.leased,
    holds_entries = Summary.holds_entries(queue),
    agenda = summary and agenda_of(queue) or {},
  }
end

function Shard.open()
  local names, prefixes = { 'recovered', 'epoch', 'ticket', 'tallied', 'depth:', 'counts:' }, {}
  for index = 1, (#KEYS - 3) / 4 do
    local queue = Queue.new(ARGV[2 * index + 1], 4 * index)
    queue.number, queue.items = index, ARGV[2 * index + 2]
    Shard.queues[index] = queue
    Call.push_pair(names, summary_field(queue), Settings.field('queue', queue.name))
    if not prefixes[queue.prefix] then
      prefixes[queue.prefix] = true
      table.insert(names, Settings.field('prefix', queue.prefix))
      Call.push_pair(names, 'depth:' .. queue.prefix, 'counts:' .. queue.prefix)
    end
  end
  local fields = {}
  for index, value in ipairs(redis.call('HMGET', Call.SHARD, unpack(names))) do fields[names[index]] = value end
  Shard.fields, Shard.is_recovered = fields, fields.recovered == '1'
  Shard.ticket, Shard.tallied = tonumber(fields.ticket or '0'), tonumber(fields.tallied or '0')
  for _, queue in ipairs(Shard.queues) do restore(queue, fields) end
  return Shard.queues
end

-- A task with nothing due moves to the end of its band, which saves a ZREM beside the ZADD. The
-- queue leaves the agenda with its summary.
local function note_agenda(queue, summary, writes)
  local agenda = agenda_of(queue)
  for _, task in ipairs(Agenda.QUEUE_TASKS) do
    if not summary then
      if queue.before.summary or queue.is_distrusted then table.insert(writes.unscheduled, Agenda.member(task, queue.name)) end
    elseif queue.is_distrusted or agenda[task] ~= queue.before.agenda[task] then
      Agenda.schedule(writes.scheduled, task, queue.name, agenda[task] or FOREVER_MS)
    end
  end
end

local function note_summary(queue, summary, writes)
  if summary == queue.before.summary then return end
  if summary then
    Call.push_pair(writes.fields, summary_field(queue), summary)
  else
    table.insert(writes.cleared, summary_field(queue))
  end
  if Summary.holds_entries(queue) == queue.before.holds_entries then return end
  if Summary.holds_entries(queue) then
    Call.push_pair(writes.named, '0', queue.name)
  else
    table.insert(writes.unnamed, queue.name)
  end
end

function Shard.commit()
  local writes = { fields = {}, cleared = {}, scheduled = {}, unscheduled = {}, named = {}, unnamed = {} }
  local turn_writes = {}
  for _, queue in ipairs(Shard.queues) do
    Queue.write(queue)
    queue.excess = Shard.excess_of(queue)
    Flow.plan_forgetting(queue)
    Turns.note(Shard, queue, turn_writes)
    local summary = Summary.encode(queue)
    note_summary(queue, summary, writes)
    note_agenda(queue, summary, writes)
  end
  Tally.note(Shard, writes)
  if int(Shard.ticket) ~= (Shard.fields.ticket or '0') then Call.push_pair(writes.fields, 'ticket', int(Shard.ticket)) end
  Turns.write(turn_writes)
  Call.write_all('HSET', Call.SHARD, writes.fields)
  Call.write_all('HDEL', Call.SHARD, writes.cleared)
  Call.write_all('ZADD', Call.AGENDA, writes.scheduled)
  Call.write_all('ZREM', Call.AGENDA, writes.unscheduled)
  Call.write_all('ZADD', Call.NAMES, writes.named)
  Call.write_all('ZREM', Call.NAMES, writes.unnamed)
end

-- Marks a shard that has been emptied. Returns the epoch, and the cursor.
function Shard.start_rebuild(epoch)
  redis.call('HSET', Call.SHARD, 'epoch', epoch, 'cursor', 'null')
  return epoch, 'null'
end

-- Call it when a pull has found nothing, and before the commit. Returns whether it counted.
function Shard.count_empty_pull(is_wanted)
  if is_wanted == '0' or not Shard.is_recovered then return false end
  Queue.count(Shard.queues[1], 'empty_pull', '')
  return true
end

return Shard
