-- Since when a group's messages have been stale, as a few runs of {first, last, count}, oldest first. It is
-- exact up to MAX_RUNS different times. Beyond that, runs that are short for their age are merged, so
-- the oldest time may be told somewhat early. A sorted set would cost every message and every ack more.
-- Those that are meant to wait are a last run at FOREVER_MS, which is never merged.

local Ages = {}

local MAX_RUNS = 32

function Ages.decode(text)
  local runs = {}
  for first, last, count in string.gmatch(text, '(%d+)%-(%d+):(%d+)') do
    runs[#runs + 1] = { tonumber(first), tonumber(last), tonumber(count) }
  end
  return runs
end

function Ages.encode(runs)
  local texts = {}
  for index, run in ipairs(runs) do texts[index] = string.format('%d-%d:%d', run[1], run[2], run[3]) end
  return table.concat(texts, ' ')
end

local function merge_closest(runs)
  local last = runs[#runs][1] == FOREVER_MS and #runs - 1 or #runs
  local newest, best, least = runs[last][2], 1, math.huge
  for index = 1, last - 1 do
    local blur = (runs[index + 1][2] - runs[index][1]) / (newest - runs[index][1] + 1)
    if blur < least then best, least = index, blur end
  end
  local later = table.remove(runs, best + 1)
  runs[best][2], runs[best][3] = later[2], runs[best][3] + later[3]
end

function Ages.change(runs, at, change)
  local index = #runs
  while index > 0 and runs[index][1] > at do index = index - 1 end
  if index > 0 and at <= runs[index][2] then
    runs[index][3] = runs[index][3] + change
    if runs[index][3] <= 0 then table.remove(runs, index) end
  elseif change > 0 then
    table.insert(runs, index + 1, { at, at, change })
    if #runs > MAX_RUNS then merge_closest(runs) end
  end
end

-- Entries that Redis has lost leave without a word. Taking them for the oldest keeps an age from sticking.
function Ages.limit_to(runs, size)
  local left = size
  for index = #runs, 1, -1 do
    if left == 0 then table.remove(runs, index) else runs[index][3] = math.min(runs[index][3], left) end
    left = left - (left > 0 and runs[index][3] or 0)
  end
end

return Ages
