-- A message's schedule, as core/model/schedule.ts stores it among the extras.

local Schedule = {}

-- The `slot_of` of a time that no schedule gave.
Schedule.NONE = '""'

-- Nil if it has none. `every_ms` is nil for a cron expression, and `key` is JSON, as `slot_of` is.
function Schedule.of(entry)
  local text = entry.extras ~= 'null' and string.match(entry.extras, '"schedule":(%b{})')
  if not text then return nil end
  local function number(name) return tonumber(string.match(text, '"' .. name .. '":(%d+)') or '') end
  return {
    key = string.match(text, '"key":("[^"]*")'),
    first_at_ms = number('firstAtMs'),
    every_ms = number('every_ms'),
    origin_ms = (number('anchor_at_ms') or 0) + number('offsetMs'),
  }
end

-- For a fixed rate.
function Schedule.first_slot_after(schedule, after_ms)
  return after_ms - (after_ms - schedule.origin_ms) % schedule.every_ms + schedule.every_ms
end

return Schedule
