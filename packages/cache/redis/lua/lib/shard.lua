-- Opens the call's queues and commits them, keeping the shard's indexes true: the summaries, the
-- tallies, the agenda, the names and the turns. So nothing ever has to scan for a queue.

local shard = { queues = {} }

local function excess_of(queue)
  return math.max(0, queue.size - (queue.settings.max_elements or math.huge))
end

-- When each task is next due; nil for never.
local function agenda_of(queue)
  return {
    timeout = queue.heads.leased,
    unlock = queue.heads.locked,
    ttl = not holds_entries(queue) and queue.rests_at or earlier(queue.heads.expiry, queue.heads.removing),
    ['max-elements'] = queue.excess > 0 and 0 or nil,
    ['dead-letters'] = queue.heads.dying,
  }
end

local function summary_field(queue) return 'queue:' .. queue.name end

local function apply_settings(queue)
  queue.settings = inherit(queue.lines.queue, queue.lines.prefix)
  queue.is_paused_itself = queue.settings.paused and inherit(queue.lines.queue).paused
end

local function restore(queue, fields)
  local summary = fields[summary_field(queue)]
  restore_summary(queue, summary)
  queue.lines = {
    queue = fields[settings_field('queue', queue.name)],
    prefix = fields[settings_field('prefix', queue.prefix)],
  }
  apply_settings(queue)
  queue.before = {
    summary = summary,
    size = queue.size,
    ready = queue.ready,
    leased = queue.leased,
    holds_entries = holds_entries(queue),
    agenda = summary and agenda_of(queue) or {},
  }
end

local function open_queues()
  local names, prefixes = { 'recovered', 'epoch', 'ticket', 'tallied', 'depth:', 'counts:' }, {}
  for index = 1, (#KEYS - 3) / 4 do
    local queue = new_queue(ARGV[2 * index + 1], 4 * index)
    queue.number, queue.items = index, ARGV[2 * index + 2]
    shard.queues[index] = queue
    push_pair(names, summary_field(queue), settings_field('queue', queue.name))
    if not prefixes[queue.prefix] then
      prefixes[queue.prefix] = true
      table.insert(names, settings_field('prefix', queue.prefix))
      push_pair(names, 'depth:' .. queue.prefix, 'counts:' .. queue.prefix)
    end
  end
  local fields = {}
  for index, value in ipairs(redis.call('HMGET', SHARD, unpack(names))) do fields[names[index]] = value end
  shard.fields, shard.is_recovered = fields, fields.recovered == '1'
  shard.ticket, shard.tallied = tonumber(fields.ticket or '0'), tonumber(fields.tallied or '0')
  for _, queue in ipairs(shard.queues) do restore(queue, fields) end
  return shard.queues
end

-- A task with nothing due moves to the end of its band, which saves a ZREM beside the ZADD. The
-- queue leaves the agenda with its summary.
local function note_agenda(queue, summary, writes)
  local agenda = agenda_of(queue)
  for _, task in ipairs(TASKS) do
    local member = task .. ':' .. queue.name
    if not summary then
      if queue.before.summary or queue.is_distrusted then table.insert(writes.unscheduled, member) end
    elseif queue.is_distrusted or agenda[task] ~= queue.before.agenda[task] then
      push_pair(writes.scheduled, int(TASK_BANDS[task] + (agenda[task] or FOREVER_MS)), member)
    end
  end
end

local function note_summary(queue, summary, writes)
  if summary == queue.before.summary then return end
  if summary then
    push_pair(writes.fields, summary_field(queue), summary)
  else
    table.insert(writes.cleared, summary_field(queue))
  end
  if holds_entries(queue) == queue.before.holds_entries then return end
  if holds_entries(queue) then
    push_pair(writes.named, '0', queue.name)
  else
    table.insert(writes.unnamed, queue.name)
  end
end

local function commit()
  local writes = { fields = {}, cleared = {}, scheduled = {}, unscheduled = {}, named = {}, unnamed = {} }
  local turn_writes = {}
  for _, queue in ipairs(shard.queues) do
    write_queue(queue)
    queue.excess = excess_of(queue)
    plan_rest(queue)
    note_turn(shard, queue, turn_writes)
    local summary = summary_of(queue)
    note_summary(queue, summary, writes)
    note_agenda(queue, summary, writes)
  end
  note_tallies(shard, writes)
  if int(shard.ticket) ~= (shard.fields.ticket or '0') then push_pair(writes.fields, 'ticket', int(shard.ticket)) end
  write_turns(turn_writes)
  write_all('HSET', SHARD, writes.fields)
  write_all('HDEL', SHARD, writes.cleared)
  write_all('ZADD', AGENDA, writes.scheduled)
  write_all('ZREM', AGENDA, writes.unscheduled)
  write_all('ZADD', NAMES, writes.named)
  write_all('ZREM', NAMES, writes.unnamed)
end

-- Calls step(queue, id, entry or false, the rest of the item) for each item, in order, and commits.
-- Replies with the recovered flag, then for each item what step returned and the final entry.
local function for_each_item(step)
  local opened = open_queues()
  for _, queue in ipairs(opened) do
    local ids, outcomes, count = {}, {}, 0
    for id, rest in string.gmatch(queue.items, '([^\t\n]+)\t([^\n]*)') do
      count = count + 1
      ids[count], outcomes[count] = id, rest
    end
    load(queue, ids)
    for index = 1, count do
      outcomes[index] = step(queue, ids[index], queue.entries[ids[index]], outcomes[index]) and '1' or '0'
    end
    queue.ids, queue.outcomes = ids, outcomes
  end
  commit()
  local lines = {}
  for _, queue in ipairs(opened) do
    for index, id in ipairs(queue.ids) do
      local entry = queue.entries[id]
      lines[#lines + 1] = queue.outcomes[index] .. (entry and entry.line or '')
    end
  end
  return reply_of(flag(shard.is_recovered), lines)
end

-- Call after commit, which encodes the lines.
local function entry_list(header, entries)
  local lines = {}
  for index, entry in ipairs(entries) do lines[index] = entry.id .. '\t' .. entry.line end
  return reply_of(header, lines)
end

-- After commit too. Each line is its kind, its queue's number and an id; then for `leased` and
-- `spent` the entry, and for `back` the phase that it was taken back from.
local function with_outcomes(header, leased)
  local lines = {}
  local function add(kind, queue, id, text)
    lines[#lines + 1] = kind .. '\t' .. DIGITS[queue.number] .. '\t' .. id .. '\t' .. text
  end
  for _, entry in ipairs(leased) do add('leased', entry.queue, entry.id, entry.line) end
  for _, queue in ipairs(shard.queues) do
    for _, entry in ipairs(queue.spent) do add('spent', queue, entry.id, entry.line) end
    for _, pair in ipairs(queue.taken_back) do add('back', queue, unpack(pair)) end
  end
  return reply_of(header, lines)
end
