-- Opens the call's queues and commits them, keeping the shard's indexes true: the summaries, the
-- tallies, the agenda, the names and the turns. So nothing ever has to scan for a queue.

local Agenda = require 'agenda'
local Bucket = require 'bucket'
local Call = require 'call'
local Crew = require 'crew'
local Flow = require 'flow'
local Marks = require 'marks'
local Prefix = require 'prefix'
local Queue = require 'queue'
local Settings = require 'settings'
local Summary = require 'summary'
local Tally = require 'tally'
local Text = require 'text'
local Turns = require 'turns'
local Wake = require 'wake'
local int = Text.int

local Shard = { queues = {}, prefixes = {} }

function Shard.excess_of(queue)
  return math.max(0, queue.size - (queue.settings.max_elements or math.huge))
end

-- An eviction first checks the whole queue against storage, so a large queue waits between two, unless
-- its excess has grown to this share of it.
local URGENT_EXCESS = 0.1

local function eviction_due(queue)
  if queue.excess == 0 then return nil end
  return queue.excess >= URGENT_EXCESS * queue.size and 0 or queue.evict_after
end

-- When each task is next due; nil for never.
function Shard.agenda_of(queue)
  return {
    timeout = Flow.first_lease_end(queue),
    unlock = queue.heads.locked,
    ttl = not Summary.holds_entries(queue) and queue.forget_at or Flow.earlier(queue.heads.expiry, queue.heads.removing),
    ['max-elements'] = eviction_due(queue),
    ['dead-letters'] = queue.heads.dying,
  }
end

function Shard.eviction_field(queue) return 'eviction:' .. queue.name end

-- The cursor is JSON: null after a loss, and an empty string to recheck a shard that still has entries.
function Shard.start_rebuild(cursor, epoch)
  local since = int(Marks.next_since(Shard.fields))
  -- The names may have outlasted the hash that counted them.
  local named = int(redis.call('ZCARD', Call.NAMES))
  local marker = {
    'recovered', '0', 'epoch', epoch or since, 'cursor', cursor, 'claimed_until', '0', 'rebuild_since', since, 'named', named,
  }
  redis.call('HSET', Call.SHARD, unpack(marker))
  for index = 1, #marker, 2 do Shard.fields[marker[index]] = marker[index + 1] end
  Shard.is_recovered = false
end

function Shard.start_recheck()
  Shard.start_rebuild('""')
end

local function summary_field(queue) return 'queue:' .. queue.name end

function Shard.apply_settings(queue)
  local settings = Settings.of(queue.lines.queue, queue.lines.prefix)
  queue.settings, queue.rate = settings, Bucket.rate_of(settings.rate_limit, settings.rate_window_ms, settings.rate_burst)
  queue.is_paused_itself = settings.paused and Settings.of(queue.lines.queue).paused
end

local prefixes_by_name = {}

local function join_prefix(queue, fields)
  if not prefixes_by_name[queue.prefix] then
    prefixes_by_name[queue.prefix] = Prefix.restore(queue.prefix, queue.turns_key, fields)
    table.insert(Shard.prefixes, prefixes_by_name[queue.prefix])
  end
  queue.shared = prefixes_by_name[queue.prefix]
  table.insert(queue.shared.queues, queue)
end

local function restore(queue, fields)
  join_prefix(queue, fields)
  local summary = fields[summary_field(queue)]
  Summary.restore(queue, summary)
  queue.is_shard_whole = Shard.is_recovered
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
    orphans = queue.orphans,
    excess = queue.excess,
    holds_entries = Summary.holds_entries(queue),
    agenda = summary and Shard.agenda_of(queue) or {},
  }
end

-- Also reads the fields that are named, into `Shard.fields`.
function Shard.open(...)
  local names, prefixes = { 'recovered', 'epoch', 'ticket', 'tallied', 'named', 'depth:', 'counts:', ... }, {}
  for _, name in ipairs(Marks.FIELDS) do names[#names + 1] = name end
  for _, target in ipairs(Crew.targets) do
    names[#names + 1] = target.field
    if target.is_bystander then Call.push_pair(names, summary_field(target), Settings.field('queue', target.name)) end
  end
  for index = 1, (#KEYS - 3) / 4 do
    local queue = Queue.new(ARGV[2 * index + 1], 4 * index)
    queue.number, queue.items = index, ARGV[2 * index + 2]
    Shard.queues[index] = queue
    Call.push_pair(names, summary_field(queue), Settings.field('queue', queue.name))
    if not prefixes[queue.prefix] then
      prefixes[queue.prefix] = true
      Call.push_pair(names, Settings.field('prefix', queue.prefix), Prefix.field(queue.prefix))
      Call.push_pair(names, 'depth:' .. queue.prefix, 'counts:' .. queue.prefix)
    end
  end
  local fields = {}
  for index, value in ipairs(redis.call('HMGET', Call.SHARD, unpack(names))) do fields[names[index]] = value end
  Shard.fields, Shard.is_recovered = fields, fields.recovered == '1'
  Shard.ticket, Shard.tallied = tonumber(fields.ticket or '0'), tonumber(fields.tallied or '0')
  if Marks.is_missing(fields) then Shard.start_recheck() end
  for _, queue in ipairs(Shard.queues) do restore(queue, fields) end
  for _, target in ipairs(Crew.targets) do
    if target.is_bystander then restore(Queue.without_keys(target.name), fields) end
  end
  Crew.open(fields)
  return Shard.queues
end

-- A task with nothing due moves to the end of its band, which saves a ZREM beside the ZADD. The
-- queue leaves the agenda with its summary.
local function note_agenda(queue, summary, writes)
  local agenda = Shard.agenda_of(queue)
  for _, task in ipairs(Agenda.QUEUE_TASKS) do
    if not summary then
      if queue.before.summary or queue.is_distrusted then table.insert(writes.unscheduled, Agenda.member(task, queue.name)) end
    elseif queue.is_distrusted or agenda[task] ~= (not queue.is_refiled and queue.before.agenda[task] or nil) then
      Agenda.schedule(writes.scheduled, task, queue.name, agenda[task] or FOREVER_MS)
    end
  end
end

local function note_summary(queue, summary, writes)
  if summary ~= queue.before.summary then
    if summary then Call.push_pair(writes.fields, summary_field(queue), summary) else table.insert(writes.cleared, summary_field(queue)) end
  end
  if queue.excess == 0 and queue.before.excess > 0 then table.insert(writes.cleared, Shard.eviction_field(queue)) end
  if Summary.holds_entries(queue) == queue.before.holds_entries and not (queue.is_refiled or queue.is_damaged) then return end
  if Summary.holds_entries(queue) then
    Call.push_pair(writes.named, '0', queue.name)
  else
    table.insert(writes.unnamed, queue.name)
  end
end

-- Only a change to entries or to the script's own fields is worth a mark: losing a count harms no message.
local function note_mark(writes)
  local has_changed, is_damaged = #writes.fields > 0, false
  for _, queue in ipairs(Shard.queues) do
    has_changed, is_damaged = has_changed or #queue.changed > 0, is_damaged or queue.is_damaged
  end
  if is_damaged and Shard.is_recovered then Shard.start_recheck() end
  if not has_changed then return end
  Marks.leave(Shard.fields, writes.fields)
  if Shard.fields.unmarked ~= '1' then Call.push_pair(writes.fields, 'unmarked', '1') end
end

-- The hash counts the names, because no walk of the cache can meet a queue whose name Redis has evicted.
local function write_names(writes)
  local growth = Call.write_all('ZADD', Call.NAMES, writes.named) - Call.write_all('ZREM', Call.NAMES, writes.unnamed)
  if growth ~= 0 then Call.push_pair(writes.fields, 'named', int(tonumber(Shard.fields.named or '0') + growth)) end
end

function Shard.check_names()
  local counted, found = tonumber(Shard.fields.named or '0'), redis.call('ZCARD', Call.NAMES)
  if found < counted then Shard.start_recheck() end
  if found ~= counted then redis.call('HSET', Call.SHARD, 'named', int(found)) end
end

-- `fields` are the script's own to set in the shard's hash. A queue that `is_refiled` is entered in the
-- agenda, the names and the turns again, in case Redis has evicted one of those.
function Shard.commit(fields)
  local writes = { fields = fields or {}, cleared = {}, scheduled = {}, unscheduled = {}, named = {}, unnamed = {} }
  local turn_writes = {}
  for _, queue in ipairs(Shard.queues) do Queue.write(queue) end
  note_mark(writes)
  for _, queue in ipairs(Shard.queues) do
    queue.excess = Shard.excess_of(queue)
    Flow.plan_forgetting(queue)
    Turns.note(Shard, queue, turn_writes)
    local summary = Summary.encode(queue)
    note_summary(queue, summary, writes)
    note_agenda(queue, summary, writes)
  end
  for _, prefix in ipairs(Shard.prefixes) do Prefix.note(prefix, writes) end
  Tally.note(Shard, writes)
  if int(Shard.ticket) ~= (Shard.fields.ticket or '0') then Call.push_pair(writes.fields, 'ticket', int(Shard.ticket)) end
  Turns.write(turn_writes, Shard.prefixes)
  write_names(writes)
  Wake.note(Shard, prefixes_by_name, writes.fields)
  Call.write_all('HSET', Call.SHARD, writes.fields)
  Call.write_all('HDEL', Call.SHARD, writes.cleared)
  Call.write_all('ZADD', Call.AGENDA, writes.scheduled)
  Call.write_all('ZREM', Call.AGENDA, writes.unscheduled)
end

return Shard
