-- One queue's keys. A script loads entries, changes them as Lua tables, and writes them back at its
-- end with one command per key, however many messages it touched: Upstash bills by the command.
--
--   entries    hash: id -> entry
--   order      sorted set: ready ids by score; below zero, a band for each other phase, by due time
--   retention  sorted set: ids by expiry, then those that never expire by their last add
--   turns      sorted set, shared by the prefix's queues: see turns.lua
--
-- With every phase in one sorted set, a transition is a single ZADD, and a message cannot be in two.

local Call = require 'call'
local EntryLine = require 'entry-line'
local Settings = require 'settings'
local Text = require 'text'
local now, int, DIGITS = Call.now, Text.int, Text.DIGITS

local Queue = {}

local BANDS = {
  leased = -BAND_WIDTH, locked = -2 * BAND_WIDTH, removing = -3 * BAND_WIDTH, dying = -4 * BAND_WIDTH,
}

-- A head is the earliest time of its kind. The queue's summary keeps them, so that a script need
-- not look at the sets to know that nothing is due.
local HEADS = { 'leased', 'locked', 'removing', 'dying', 'expiry' }

Queue.BANDS, Queue.HEADS = BANDS, HEADS

-- A place is a score in a set, or nil for none. That of a ready entry is text, and any other a number.
local function order_place(entry)
  return entry.phase == 'ready' and entry.score or BANDS[entry.phase] + entry.due_at_ms
end

-- Added to the time of its last add, this ranks an entry that never expires after all that do.
local NEVER_EXPIRES_RANK = 5 * BAND_WIDTH

local function retention_place(entry)
  if entry.phase == 'removing' then return nil end
  if entry.expires_at_ms == 0 or entry.phase == 'dying' then return NEVER_EXPIRES_RANK + entry.added_at_ms end
  return entry.expired_in_lease == 1 and entry.due_at_ms or entry.expires_at_ms
end

-- The place of an id whose entry is lost.
local UNKNOWN_PLACE = math.huge

local PHASES_BY_BAND = {}
for phase, band in pairs(BANDS) do PHASES_BY_BAND[band] = phase end

-- The phase or head that a place is of, if any, and its time.
local function kind_of(place)
  if type(place) == 'string' then return 'ready' end
  if place >= 0 then return place < BAND_WIDTH and 'expiry', place end
  local at = place % BAND_WIDTH
  return PHASES_BY_BAND[place - at], at
end

function Queue.new(name, first_key)
  return {
    name = name,
    prefix = Settings.prefix_of(name),
    entries_key = KEYS[first_key],
    order = { key = KEYS[first_key + 1], place_of = order_place, places = {} },
    retention = { key = KEYS[first_key + 2], place_of = retention_place, places = {} },
    turns_key = KEYS[first_key + 3],
    entries = {}, -- false for an id that is known to have none
    changed = {},
    is_changed = {},
    heads = {},
    stale_heads = {},
    counted = {}, -- each a counter, a detail and an amount
    used = {}, -- by time: how many more messages were last used then
    used_before = {},
    taken_back = {}, -- each an id and the phase that it was in
    out_of_attempts = {}, -- the entries whose last attempt was found timed out
  }
end

function Queue.count(queue, counter, detail, amount)
  local last = queue.counted[#queue.counted]
  if last and last[1] == counter and last[2] == detail then
    last[3] = last[3] + (amount or 1)
  else
    table.insert(queue.counted, { counter, detail, amount or 1 })
  end
end

local function used_at_of(entry)
  return entry and entry.phase ~= 'removing' and entry.used_at_ms or nil
end

function Queue.load(queue, ids)
  local entries, wanted, length = queue.entries, {}, 0
  for index = 1, #ids do
    local id = ids[index]
    if entries[id] == nil then
      length = length + 1
      entries[id], wanted[length] = false, id
    end
  end
  if length == 0 then return end
  local lines = redis.call('HMGET', queue.entries_key, unpack(wanted))
  local used, order, retention = queue.used_before, queue.order.places, queue.retention.places
  for index = 1, length do
    local id = wanted[index]
    local entry = lines[index] and EntryLine.decode(id, lines[index])
    if entry then
      entries[id], used[id] = entry, used_at_of(entry)
      order[id], retention[id] = order_place(entry), retention_place(entry)
    end
  end
end

-- `entry` is false to delete it.
function Queue.put(queue, id, entry)
  queue.entries[id] = entry
  if not queue.is_changed[id] then
    queue.is_changed[id] = true
    queue.changed[#queue.changed + 1] = id
  end
end

function Queue.save(queue, entry)
  Queue.put(queue, entry.id, entry)
end

-- Has the summary and the agenda worked out afresh from the sets.
function Queue.distrust_summary(queue)
  for _, head in ipairs(HEADS) do queue.stale_heads[head] = true end
  queue.is_distrusted = true
end

-- The entries of ids that were read from a set. An id whose entry is lost is cleared from the sets.
function Queue.entries_at(queue, ids)
  Queue.load(queue, ids)
  local entries = {}
  for _, id in ipairs(ids) do
    if queue.entries[id] then
      entries[#entries + 1] = queue.entries[id]
    else
      queue.order.places[id], queue.retention.places[id] = UNKNOWN_PLACE, UNKNOWN_PLACE
      Queue.put(queue, id, false)
      Queue.distrust_summary(queue)
    end
  end
  return entries
end

-- The members of a head's kind, earliest first, up to a time. Also returns their scores' offset.
local function range_of_head(queue, head, until_ms, ...)
  local set, base = queue.retention, 0
  if head ~= 'expiry' then set, base = queue.order, BANDS[head] end
  return redis.call('ZRANGEBYSCORE', set.key, int(base), int(base + until_ms), ...), base
end

function Queue.due_entries(queue, head, limit)
  local earliest = queue.heads[head]
  if not earliest or earliest > now() or limit <= 0 then return {} end
  return Queue.entries_at(queue, (range_of_head(queue, head, now(), 'LIMIT', '0', int(limit))))
end

local function track(queue, place, change)
  local kind, at = kind_of(place)
  if not kind then return end
  if kind == 'ready' or kind == 'leased' then queue[kind] = queue[kind] + change end
  if not at then return end
  local head = queue.heads[kind]
  if change < 0 then
    if at == head then queue.stale_heads[kind] = true end
  elseif not head or at < head then
    queue.heads[kind] = at
  end
end

-- Moves the changed ids to their places in a set. Returns by how much it grew.
function Queue.write_set(queue, set)
  local added, removed, inserted, length = {}, {}, 0, 0
  local changed, entries, places, place_of = queue.changed, queue.entries, set.places, set.place_of
  for index = 1, #changed do
    local id = changed[index]
    local old, new = places[id], entries[id] and place_of(entries[id]) or nil
    if old ~= new then
      if old then track(queue, old, -1) else inserted = inserted + 1 end
      if new then
        track(queue, new, 1)
        added[length + 1], added[length + 2] = type(new) == 'string' and new or DIGITS[new], id
        length = length + 2
      else
        removed[#removed + 1] = id
      end
      places[id] = new
    end
  end
  -- Otherwise an id whose entry was lost has moved from a place that is still counted.
  if Call.write_all('ZADD', set.key, added) ~= inserted then Queue.distrust_summary(queue) end
  return inserted - Call.write_all('ZREM', set.key, removed)
end

local function write_entries(queue)
  local saved, deleted, length = {}, {}, 0
  local changed, entries, used = queue.changed, queue.entries, queue.used
  for index = 1, #changed do
    local id = changed[index]
    local entry = entries[id]
    local before, after = queue.used_before[id], used_at_of(entry)
    if before ~= after then
      if before then used[before] = (used[before] or 0) - 1 end
      if after then used[after] = (used[after] or 0) + 1 end
    end
    if entry then
      entry.line = EntryLine.encode(entry)
      saved[length + 1], saved[length + 2] = id, entry.line
      length = length + 2
    else
      deleted[#deleted + 1] = id
    end
  end
  Call.write_all('HSET', queue.entries_key, saved)
  Call.write_all('HDEL', queue.entries_key, deleted)
end

function Queue.write(queue)
  write_entries(queue)
  Queue.write_set(queue, queue.order)
  queue.size = queue.size + Queue.write_set(queue, queue.retention)
  if queue.is_distrusted then
    queue.size = redis.call('ZCARD', queue.retention.key)
    queue.ready = redis.call('ZCOUNT', queue.order.key, '0', '+inf')
    queue.leased = redis.call('ZCOUNT', queue.order.key, int(BANDS.leased), '(0')
  end
  local is_known_empty = { leased = queue.leased == 0, locked = queue.ready + queue.leased == queue.size }
  for _, head in ipairs(HEADS) do
    if is_known_empty[head] and not queue.is_distrusted then
      queue.heads[head] = nil
    elseif queue.stale_heads[head] then
      local first, base = range_of_head(queue, head, BAND_WIDTH - 1, 'WITHSCORES', 'LIMIT', '0', '1')
      queue.heads[head] = first[2] and tonumber(first[2]) - base or nil
    end
  end
end

return Queue
