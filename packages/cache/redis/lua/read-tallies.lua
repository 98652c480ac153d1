-- Replies with the tally of each prefix that has one, and first with the empty prefix's. Each is a line
-- of prefix, start, size, ready, leased and oldest time, and then a line for each count.

local is_publishing = parameters() == '1'
local prefixes, names = { '' }, { 'depth:', 'counts:' }
for _, member in ipairs(redis.call('ZRANGEBYSCORE', AGENDA, int(TASK_BANDS.tally), int(TASK_BANDS.tally))) do
  local prefix = string.sub(member, #'tally:' + 1)
  prefixes[#prefixes + 1] = prefix
  push_pair(names, 'depth:' .. prefix, 'counts:' .. prefix)
end
local values = redis.call('HMGET', SHARD, unpack(names))

local reply, saved, cleared, forgotten = {}, {}, {}, {}
for index, prefix in ipairs(prefixes) do
  local depth, before = decode_depth(values[2 * index - 1]), values[2 * index]
  local counts = decode_counts(before)
  local oldest = depth.ages[1] and int(depth.ages[1][1]) or ''
  local lines = { table.concat({ prefix, int(counts.since), int(depth.size), int(depth.ready), int(depth.leased), oldest }, '\t') }
  local kept = { since = counts.since }
  for _, each in ipairs(counts) do
    lines[#lines + 1] = each.counter .. '\t' .. each.detail .. '\t' .. int(each.amount - (is_publishing and each.published or 0))
    each.published = each.amount
    if each.at + TALLY_IDLE_MS > now() then kept[#kept + 1] = each end
  end
  reply[index] = table.concat(lines, '\n')

  if is_publishing and prefix ~= '' and #kept == 0 and depth.size == 0 then
    table.insert(cleared, 'counts:' .. prefix)
    table.insert(forgotten, 'tally:' .. prefix)
  elseif is_publishing and before and encode_counts(kept) ~= before then
    push_pair(saved, 'counts:' .. prefix, encode_counts(kept))
  end
end
if #forgotten > 0 then push_pair(saved, 'tallied', int(#prefixes - 1 - #forgotten)) end
write_all('HSET', SHARD, saved)
write_all('HDEL', SHARD, cleared)
write_all('ZREM', AGENDA, forgotten)
return reply
