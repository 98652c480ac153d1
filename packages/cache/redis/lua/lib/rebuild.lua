-- The shard's recovery marker: whether its index is whole, and if not, how far the rebuild has come. `fields` are
-- those that the script has read from the shard's hash.

local Call = require 'call'
local LastWrite = require 'last-write'
local Text = require 'text'
local int = Text.int

local Rebuild = {}

function Rebuild.is_done(fields)
  return fields.recovered == '1'
end

local function start(fields, cursor, epoch)
  local since = int(LastWrite.next_since(fields))
  local marker = {
    'recovered', '0', 'epoch', epoch or since, 'cursor', cursor, 'claimed_until', '0', 'rebuild_since', since,
    'owes_recheck', '0',
    -- The names may have outlasted the hash that counted them.
    'named', int(redis.call('ZCARD', Call.NAMES)),
  }
  redis.call('HSET', Call.SHARD, unpack(marker))
  for index = 1, #marker, 2 do fields[marker[index]] = marker[index + 1] end
end

-- The cursor is JSON: null after a loss, and an empty string to recheck a shard that still has entries.
function Rebuild.start_if_lost(fields, epoch)
  if not (Rebuild.is_done(fields) or fields.epoch) then start(fields, 'null', epoch) end
end

function Rebuild.start_recheck(fields)
  start(fields, '""')
end

-- A rebuild that is under way may have passed what is missing, so another follows it.
function Rebuild.owe_recheck(fields)
  if Rebuild.is_done(fields) then return Rebuild.start_recheck(fields) end
  redis.call('HSET', Call.SHARD, 'owes_recheck', '1')
end

-- The hash counts the names, because no walk of the cache can meet a queue whose name Redis has evicted.
function Rebuild.check_names(fields)
  local counted, found = tonumber(fields.named or '0'), redis.call('ZCARD', Call.NAMES)
  if found < counted then Rebuild.start_recheck(fields) end
  if found > counted then redis.call('HSET', Call.SHARD, 'named', int(found)) end
end

return Rebuild
