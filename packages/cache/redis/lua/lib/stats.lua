-- Each prefix's depth and counts. They are fields of the shard's hash, read and written with the
-- rest of it, so counting costs no command.
--
--   depth:<prefix>   size, ready, leased, ages, and whatever a later release has added. With an
--                    empty prefix, the whole shard's
--   counts:<prefix>  a line for when it began, then one for each count. With an empty prefix, those
--                    of the prefixes beyond MAX_PREFIXES_WITH_STATS

local Agenda = require 'agenda'
local Ages = require 'ages'
local Call = require 'call'
local Text = require 'text'
local now, int = Call.now, Text.int

local Stats = {}

local DEPTH_PATTERN = Text.pattern_of(4)

function Stats.decode_depth(text)
  local size, ready, leased, ages, unknown = string.match(text or '0\t0\t0\t', DEPTH_PATTERN)
  return {
    size = tonumber(size), ready = tonumber(ready), leased = tonumber(leased), ages = ages, unknown = unknown,
  }
end

function Stats.decode_counts(text)
  local counts = { since = text and tonumber(string.match(text, '^%d+')) or now() }
  for counter, detail, amount, published, at in string.gmatch(text or '', '\n(%S+)\t([^\t]*)\t(%d+)\t(%d+)\t(%d+)') do
    counts[#counts + 1] = {
      counter = counter, detail = detail, amount = tonumber(amount), published = tonumber(published), at = tonumber(at),
    }
  end
  return counts
end

function Stats.encode_counts(counts)
  local lines = { int(counts.since) }
  for index, each in ipairs(counts) do
    lines[index + 1] = string.format('%s\t%s\t%d\t%d\t%d', each.counter, each.detail, each.amount, each.published, each.at)
  end
  return table.concat(lines, '\n')
end

local function add_count(counts, counter, detail, amount)
  local details = 0
  for _, each in ipairs(counts) do
    if each.counter == counter and each.detail == detail then
      each.amount, each.at = each.amount + amount, now()
      return
    end
    if each.counter == counter then details = details + 1 end
  end
  if details >= MAX_DETAILS and detail ~= '' and detail ~= OTHER then
    return add_count(counts, counter, OTHER, amount)
  end
  counts[#counts + 1] = { counter = counter, detail = detail, amount = amount, published = 0, at = now() }
end

local function add_depth(depth, queue)
  for _, name in ipairs({ 'size', 'ready', 'leased' }) do
    depth[name] = math.max(0, depth[name] + queue[name] - queue.before[name])
  end
  for at, change in pairs(queue.used) do
    if change ~= 0 then
      depth.runs = depth.runs or Ages.decode(depth.ages)
      Ages.change(depth.runs, at, change)
    end
  end
  -- A queue that has lost a key shrinks without a word of which ages went.
  if queue.has_lost_keys then depth.runs = depth.runs or Ages.decode(depth.ages) end
end

local function encode_depth(depth)
  if depth.runs then Ages.limit_to(depth.runs, depth.size) end
  local ages = depth.runs and Ages.encode(depth.runs) or depth.ages
  return string.format('%d\t%d\t%d\t', depth.size, depth.ready, depth.leased) .. ages .. depth.unknown
end

local function has_moved(queue)
  local before = queue.before
  if queue.size ~= before.size or queue.ready ~= before.ready or queue.leased ~= before.leased then return true end
  for _, change in pairs(queue.used) do
    if change ~= 0 then return true end
  end
  return false
end

-- `shard.fields` holds the fields as they were read.
function Stats.note(shard, writes)
  local depths, counts = {}, {}
  local function counts_of(prefix)
    if not (counts[prefix] or shard.fields['counts:' .. prefix] or prefix == '') then
      if shard.with_stats >= MAX_PREFIXES_WITH_STATS then return counts_of('') end
      shard.with_stats = shard.with_stats + 1
      Call.push_pair(writes.fields, 'with_stats', int(shard.with_stats))
      Agenda.schedule(writes.scheduled, 'stats', prefix, 0)
    end
    counts[prefix] = counts[prefix] or Stats.decode_counts(shard.fields['counts:' .. prefix])
    return counts[prefix]
  end

  for _, queue in ipairs(shard.queues) do
    if has_moved(queue) then
      for _, prefix in ipairs({ queue.prefix, '' }) do
        depths[prefix] = depths[prefix] or Stats.decode_depth(shard.fields['depth:' .. prefix])
        add_depth(depths[prefix], queue)
      end
      if not shard.fields['counts:' .. queue.prefix] then counts_of(queue.prefix) end
    end
    for _, each in ipairs(queue.counted) do add_count(counts_of(queue.prefix), unpack(each)) end
  end

  for prefix, depth in pairs(depths) do
    if depth.size > 0 then
      Call.push_pair(writes.fields, 'depth:' .. prefix, encode_depth(depth))
    else
      table.insert(writes.cleared, 'depth:' .. prefix)
    end
  end
  for prefix, each in pairs(counts) do Call.push_pair(writes.fields, 'counts:' .. prefix, Stats.encode_counts(each)) end
end

return Stats
