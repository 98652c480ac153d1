-- How every script is called. All of its keys are on one shard.
--
--   KEYS  the shard's three keys, then four for each queue
--   ARGV  the time, or '' to use Redis's; the script's parameters; then each queue's name and items
--
-- Fields are separated by tabs and items by newlines. Names hold no control characters and other
-- text is JSON-encoded, so neither needs escaping, nor cjson, which Upstash does not document.

local SHARD = KEYS[1] -- hash: the recovery marker, each queue's summary, settings and tallies
local AGENDA = KEYS[2] -- sorted set: when each queue, prefix and log next needs the housekeeper
local NAMES = KEYS[3] -- sorted set: the queues that hold entries

-- A sorted set holds several kinds of member, each in a band of scores as wide as all time.
local BAND_WIDTH = 1e13

local TASKS = { 'timeout', 'unlock', 'ttl', 'max-elements', 'dead-letters' }
local TASK_BANDS = { tally = 7 * BAND_WIDTH, spread = 8 * BAND_WIDTH, log = 9 * BAND_WIDTH }
for index, task in ipairs(TASKS) do TASK_BANDS[task] = index * BAND_WIDTH end

-- A table that works each value out once. A batch holds few different numbers, and converting them
-- would be most of a script's time.
local function memo(convert)
  return setmetatable({}, { __index = function(known, key)
    local value = convert(key)
    known[key] = value
    return value
  end })
end

local NUMBER = memo(tonumber)

-- Lua's own formatting keeps only 14 digits, and may use an exponent.
local DIGITS = memo(function(number) return string.format('%d', number) end)

local function int(number)
  return DIGITS[number]
end

local now_ms = tonumber(ARGV[1])
local function now()
  if not now_ms then
    local time = redis.call('TIME')
    now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
  end
  return now_ms
end

local function fields_of(line)
  local fields = {}
  for field in string.gmatch(line .. '\t', '([^\t]*)\t') do
    fields[#fields + 1] = field
  end
  return fields
end

-- For a line with a known number of fields, which is much quicker.
local function pattern_of(field_count)
  return '^' .. string.rep('([^\t]*)\t', field_count - 1) .. '(.*)$'
end

local function parameters()
  return unpack(fields_of(ARGV[2]))
end

local function flag(condition)
  return condition and '1' or '0'
end

-- Even, to keep pairs together; within unpack's limit of 7,999 and ElastiCache's of 3,999.
local MAX_ARGUMENTS = 3000

-- One command for the whole list, or none if it is empty. Returns how many members it counted.
local function write_all(command, key, list)
  local total = 0
  for first = 1, #list, MAX_ARGUMENTS do
    local last = math.min(first + MAX_ARGUMENTS - 1, #list)
    total = total + redis.call(command, key, unpack(list, first, last))
  end
  return total
end

-- Many lines cost less to send, and to read, as one.
local function reply_of(header, lines)
  return { header, table.concat(lines, '\n') }
end

local function earlier(first, second)
  return first and second and math.min(first, second) or first or second
end

local function push_pair(list, first, second)
  list[#list + 1] = first
  list[#list + 1] = second
end

-- Marks a shard that has been emptied. Returns the epoch, and the cursor.
local function start_rebuild(epoch)
  redis.call('HSET', SHARD, 'epoch', epoch, 'cursor', 'null')
  return epoch, 'null'
end

-- The names on the agenda that are due for a task. It asks the time only if something is scheduled,
-- which saves an idle run a command.
local function due_names(task, offset, limit)
  local band, names = TASK_BANDS[task], {}
  local found = redis.call('ZRANGEBYSCORE', AGENDA, int(band), int(band + FOREVER_MS - 1), 'WITHSCORES', 'LIMIT', offset, limit)
  for index = 1, #found, 2 do
    if tonumber(found[index + 1]) > band + now() then break end
    names[#names + 1] = string.sub(found[index], #task + 2)
  end
  return names
end
