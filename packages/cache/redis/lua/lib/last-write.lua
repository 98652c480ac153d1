-- Notices that Redis has lost writes that it acknowledged, as it does on failing over to a replica
-- that was behind. Each process counts its writes in one of the counters of the shard's hash, and shows the count
-- with every call. The hash is read and written anyway, so this costs no command.
--
-- What it shows is its name; then, once it has written, when the shard's latest rebuild began, the
-- number of its counter, and its count.

local Call = require 'call'
local Text = require 'text'
local int = Text.int

local LastWrite = {}

-- Counters are handed out in turn, so one is reused only after this many processes have come since.
local COUNTERS = 2048

local process, since, counter, count = string.match(Call.last_write, '^(%S+) ?(%d*) ?(%d*) ?(%d*)$')
since, counter, count = tonumber(since), tonumber(counter), tonumber(count)

local function field_of(number)
  return 'counter:' .. int(number % COUNTERS)
end

-- The fields to read for the functions below. `has_new_writes` is 1 if there have been writes since the
-- recovery task last counted one of its own, which it keeps in storage.
LastWrite.FIELDS = { 'rebuild_since', 'counters', 'has_new_writes', counter and field_of(counter) }

-- What the caller's counter has counted, if it is still the caller's.
local function saved_count(fields)
  if not counter or since ~= tonumber(fields.rebuild_since or '') then return nil end
  local name, saved = string.match(fields[field_of(counter)] or '', '^(%S+) (%d+)$')
  return name == process and tonumber(saved) or nil
end

-- A rebuild that began after the caller's last write makes up for whatever was lost before it.
function LastWrite.is_missing(fields)
  local shard_since = tonumber(fields.rebuild_since or '')
  if not (counter and shard_since) or shard_since > since then return false end
  local was_reused = shard_since == since and tonumber(fields.counters or '0') >= counter + COUNTERS
  return not was_reused and (saved_count(fields) or 0) < count
end

-- Later than the start of any rebuild that the shard or the caller knows, whatever the clock says.
function LastWrite.next_since(fields)
  return math.max(Call.now(), tonumber(fields.rebuild_since or '0') + 1, (since or 0) + 1)
end

function LastWrite.has_counter(fields)
  return saved_count(fields) ~= nil
end

-- Adds to the arguments of an HSET. A shard that has yet to start its rebuild counts none.
function LastWrite.count(fields, changes)
  if not fields.rebuild_since then return end
  local saved, number = saved_count(fields), counter
  if not saved then
    number = tonumber(fields.counters or '0') + 1
    Call.push_pair(changes, 'counters', int(number))
  end
  local new_count = int((saved or 0) + 1)
  Call.push_pair(changes, field_of(number), process .. ' ' .. new_count)
  Call.new_last_write = table.concat({ process, fields.rebuild_since, int(number), new_count }, ' ')
end

return LastWrite
