-- Keeps the highest version of each queue's settings.
-- Item: version, max_elements.

local fields = {}
for _, queue in ipairs(open_queues()) do
  for version, max_elements in string.gmatch(queue.items, '(%d+)\t(%d+)') do
    if tonumber(version) > queue.settings_version then
      queue.settings_version, queue.max_elements = tonumber(version), tonumber(max_elements)
      push_pair(fields, settings_field(queue), version .. '\t' .. max_elements)
    end
  end
end
write_all('HSET', SHARD, fields)
commit()
return { '' }
