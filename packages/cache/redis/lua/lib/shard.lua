-- Opens the call's queues and commits them, keeping the shard's indexes true: the summaries, the
-- total, the agenda and the names. Because of those, nothing ever has to scan for a queue.

local TASKS = { 'timeout', 'unlock', 'ttl', 'max-elements', 'dead-letters' }
local TASK_BANDS = { spread = 8 * BAND_WIDTH, log = 9 * BAND_WIDTH }
for index, task in ipairs(TASKS) do TASK_BANDS[task] = index * BAND_WIDTH end

local shard = { queues = {} }

local function earlier(first, second)
  return first and second and math.min(first, second) or first or second
end

local function excess_of(queue)
  return queue.size - (queue.settings.max_elements or math.huge)
end

-- When each task is next due; nil for never.
local function agenda_of(queue)
  return {
    timeout = queue.heads.leased,
    unlock = queue.heads.locked,
    ttl = earlier(queue.heads.expiry, queue.heads.removing),
    ['max-elements'] = excess_of(queue) > 0 and 0 or nil,
    ['dead-letters'] = queue.heads.dying,
  }
end

-- False for a queue without entries, which so leaves nothing behind.
local function summary_of(queue)
  if queue.size <= 0 and not queue.heads.removing then return false end
  local fields = { int(queue.size) }
  for index, head in ipairs(HEADS) do
    fields[index + 1] = queue.heads[head] and int(queue.heads[head]) or ''
  end
  return table.concat(fields, '\t')
end

local function summary_field(queue) return 'queue:' .. queue.name end

local function restore(queue, summary, own, defaults)
  if summary then
    local fields = fields_of(summary)
    queue.size = tonumber(fields[1])
    for index, head in ipairs(HEADS) do queue.heads[head] = tonumber(fields[index + 1]) end
  end
  queue.lines = { queue = own, prefix = defaults }
  queue.settings = inherit(own, defaults)
  queue.before = { summary = summary, size = queue.size, agenda = agenda_of(queue) }
end

local function open_queues()
  local fields = { 'recovered', 'size' }
  for index = 1, #KEYS / 3 - 1 do
    local queue = new_queue(ARGV[2 * index + 1], 3 * index + 1)
    queue.items = ARGV[2 * index + 2]
    shard.queues[index] = queue
    table.insert(fields, summary_field(queue))
    push_pair(fields, settings_field('queue', queue.name), settings_field('prefix', prefix_of(queue.name)))
  end
  local values = redis.call('HMGET', SHARD, unpack(fields))
  shard.is_recovered, shard.size = values[1] == '1', tonumber(values[2] or '0')
  for index, queue in ipairs(shard.queues) do
    restore(queue, unpack(values, 3 * index, 3 * index + 2))
  end
  return shard.queues
end

-- A task with nothing due moves to the end of its band, which saves a ZREM beside the ZADD. The
-- queue leaves the agenda with its last entry.
local function note_agenda(queue, writes)
  local agenda, is_empty = agenda_of(queue), not summary_of(queue)
  for _, task in ipairs(TASKS) do
    local member = task .. ':' .. queue.name
    if is_empty then
      if queue.before.summary or queue.is_distrusted then table.insert(writes.unscheduled, member) end
    elseif queue.needs_replanning or agenda[task] ~= queue.before.agenda[task] then
      push_pair(writes.scheduled, int(TASK_BANDS[task] + (agenda[task] or FOREVER_MS)), member)
    end
  end
end

local function note_summary(queue, writes)
  local summary = summary_of(queue)
  if summary == queue.before.summary then return end
  if summary then
    push_pair(writes.fields, summary_field(queue), summary)
    if not queue.before.summary then push_pair(writes.named, '0', queue.name) end
  else
    table.insert(writes.cleared, summary_field(queue))
    table.insert(writes.unnamed, queue.name)
  end
end

local function commit()
  local writes = { fields = {}, cleared = {}, scheduled = {}, unscheduled = {}, named = {}, unnamed = {} }
  local growth = 0
  for _, queue in ipairs(shard.queues) do
    write_queue(queue)
    growth = growth + queue.size - queue.before.size
    note_summary(queue, writes)
    note_agenda(queue, writes)
  end
  if growth ~= 0 then push_pair(writes.fields, 'size', int(shard.size + growth)) end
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
  local results = {}
  for _, queue in ipairs(open_queues()) do
    local ids, rests = {}, {}
    for id, rest in string.gmatch(queue.items, '([^\t\n]+)\t([^\n]*)') do
      ids[#ids + 1], rests[#rests + 1] = id, rest
    end
    load(queue, ids)
    for index, id in ipairs(ids) do
      local applied = step(queue, id, queue.entries[id], rests[index])
      results[#results + 1] = { queue.entries, id, applied }
    end
  end
  commit()
  local reply = { flag(shard.is_recovered) }
  for index, result in ipairs(results) do
    local entry = result[1][result[2]]
    reply[index + 1] = flag(result[3]) .. (entry and entry.line or '')
  end
  return reply
end

-- Call after commit, which encodes the lines.
local function entry_list(header, entries)
  local reply = { header }
  for index, entry in ipairs(entries) do reply[index + 1] = entry.id .. '\t' .. entry.line end
  return reply
end
