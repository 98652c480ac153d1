-- Brings visits to dead-letter logs forward.
-- Parameters: for each log its prefix, the time, and the time that this replaces or ''.

local given, changes = { parameters() }, {}
for index = 1, #given, 3 do
  local member, at = 'log:' .. given[index], tonumber(given[index + 1])
  local score = redis.call('ZSCORE', AGENDA, member)
  local planned = score and tonumber(score) - TASK_BANDS.log or math.huge
  if at < planned or planned == tonumber(given[index + 2]) then
    push_pair(changes, int(TASK_BANDS.log + at), member)
  end
end
write_all('ZADD', AGENDA, changes)
return {}
