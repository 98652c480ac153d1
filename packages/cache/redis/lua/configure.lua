-- Keeps the highest version of each queue's or prefix's settings.
-- Item: level, settings line.

local function plans_alike(first, second)
  first, second = inherit(first), inherit(second)
  for _, name in ipairs(PLANNING_SETTINGS) do
    if first[name] ~= second[name] then return false end
  end
  return true
end

local fields, unspread = {}, {}
for _, queue in ipairs(open_queues()) do
  for level, line in string.gmatch(queue.items, '(%a+)\t([^\n]*)') do
    if version_of(line) > version_of(queue.lines[level]) then
      if level == 'prefix' and not plans_alike(line, queue.lines.prefix) then
        push_pair(fields, 'spread:' .. queue.name, int(version_of(line)) .. '\t')
        push_pair(unspread, int(TASK_BANDS.spread), 'spread:' .. queue.name)
      end
      queue.lines[level] = line
      apply_settings(queue)
      push_pair(fields, settings_field(level, queue.name), line)
    end
  end
end
write_all('HSET', SHARD, fields)
write_all('ZADD', AGENDA, unspread)
commit()
return { '' }
