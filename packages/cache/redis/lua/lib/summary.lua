-- What the shard's hash keeps about each queue, so that most scripts need not look at its sets.

-- `excess`, `turn_at` and `rests_at` are as last planned, which may have been under other settings.
local SUMMARY = {
  'size', 'ready', 'leased', 'excess', 'turn_at', 'rests_at', 'locked_until', 'debt', 'debt_at', 'debt_window',
}

local function holds_entries(queue)
  return queue.size > 0 or queue.heads.removing ~= nil
end

-- False for a queue with nothing to remember, which so leaves nothing behind.
local function summary_of(queue)
  if not holds_entries(queue) and queue.rests_at == 0 then return false end
  local fields = {}
  for index, name in ipairs(SUMMARY) do fields[index] = string.format('%.0f', queue[name]) end
  for index, head in ipairs(HEADS) do
    fields[#SUMMARY + index] = queue.heads[head] and int(queue.heads[head]) or ''
  end
  return table.concat(fields, '\t')
end

local function restore_summary(queue, summary)
  local fields = summary and fields_of(summary) or {}
  for index, name in ipairs(SUMMARY) do queue[name] = tonumber(fields[index]) or 0 end
  for index, head in ipairs(HEADS) do queue.heads[head] = tonumber(fields[#SUMMARY + index]) end
  if not summary then queue.turn_at = FOREVER_MS end
end
