-- Notices that Redis has lost writes that it acknowledged, as it does on failing over to a replica
-- that was behind. Each process counts its writes in a seat of the shard's hash, and shows the count
-- with every call. The hash is read and written anyway, so this costs no command.
--
-- A mark is the process's name; then, once it has written, when the shard's latest rebuild began, the
-- number of its seat, and its count.

local Call = require 'call'
local Text = require 'text'
local int = Text.int

local Marks = {}

-- Seats are handed out in turn, so one is reused only after this many processes have come since.
local SEATS = 2048

local process, since, seat, count = string.match(Call.mark, '^(%S+) ?(%d*) ?(%d*) ?(%d*)$')
since, seat, count = tonumber(since), tonumber(seat), tonumber(count)

local function field_of(number)
  return 'seat:' .. int(number % SEATS)
end

-- The fields to read for the functions below. `unmarked` is 1 if there have been writes since the
-- recovery task last left its mark, which it keeps in storage.
Marks.FIELDS = { 'rebuild_since', 'seats', 'unmarked', seat and field_of(seat) }

-- What the caller's seat has counted, if it is still the caller's.
local function saved_count(fields)
  if not seat or since ~= tonumber(fields.rebuild_since or '') then return nil end
  local name, saved = string.match(fields[field_of(seat)] or '', '^(%S+) (%d+)$')
  return name == process and tonumber(saved) or nil
end

-- A rebuild that began after the caller's last write makes up for whatever was lost before it.
function Marks.is_missing(fields)
  local shard_since = tonumber(fields.rebuild_since or '')
  if not (seat and shard_since) or shard_since > since then return false end
  local was_reused = shard_since == since and tonumber(fields.seats or '0') >= seat + SEATS
  return not was_reused and (saved_count(fields) or 0) < count
end

-- Later than the start of any rebuild that the shard or the caller knows, whatever the clock says.
function Marks.next_since(fields)
  return math.max(Call.now(), tonumber(fields.rebuild_since or '0') + 1, (since or 0) + 1)
end

function Marks.has_seat(fields)
  return saved_count(fields) ~= nil
end

-- Adds to the arguments of an HSET. A shard that has yet to start its rebuild needs no mark.
function Marks.leave(fields, changes)
  if not fields.rebuild_since then return end
  local saved, number = saved_count(fields), seat
  if not saved then
    number = tonumber(fields.seats or '0') + 1
    Call.push_pair(changes, 'seats', int(number))
  end
  local new_count = int((saved or 0) + 1)
  Call.push_pair(changes, field_of(number), process .. ' ' .. new_count)
  Call.new_mark = table.concat({ process, fields.rebuild_since, int(number), new_count }, ' ')
end

return Marks
