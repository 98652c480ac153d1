-- An entry and its transitions. codec.ts reads and writes the same line.

local ENTRY_PATTERN = pattern_of(25)

-- Returns false for a damaged line, which is then treated as a missing one and indexed afresh.
local function decode(id, line)
  local generation, revision, added_at, expires_at, content_bytes, version, trail, lease,
    settled_as, score, locked_until, attempt, acks, nacks, consecutive_acks, consecutive_nacks,
    phase, due_at, outlived, leased_until, used_at, reschedule, rescheduled, death, breakpoint =
    string.match(line, ENTRY_PATTERN)
  if not generation then return false end
  return {
    id = id,
    line = line,
    generation = generation,
    revision = NUMBER[revision],
    added_at = NUMBER[added_at],
    expires_at = NUMBER[expires_at], -- 0 is never
    content_bytes = NUMBER[content_bytes],
    version = NUMBER[version],
    trail = trail,
    lease = lease,
    settled_as = settled_as,
    score = score, -- stays text, to keep all 17 digits
    locked_until = NUMBER[locked_until],
    attempt = NUMBER[attempt],
    acks = NUMBER[acks],
    nacks = NUMBER[nacks],
    consecutive_acks = NUMBER[consecutive_acks],
    consecutive_nacks = NUMBER[consecutive_nacks],
    phase = phase,
    due_at = NUMBER[due_at],
    outlived = outlived == '1', -- a sweep found it expired under a lease, and will wait for that
    leased_until = NUMBER[leased_until], -- the lease that a mark for removal interrupted, or 0
    used_at = NUMBER[used_at],
    reschedule = reschedule, -- its count, score and unlock time, separated by spaces; or ''
    rescheduled = NUMBER[rescheduled],
    death = death, -- a JSON array of cause and reason, or ''
    breakpoint = breakpoint,
  }
end

-- One chain of `..` is a single step for Lua, and quicker than string.format or table.concat.
local function encode(entry)
  return entry.generation .. '\t' .. DIGITS[entry.revision] .. '\t' .. DIGITS[entry.added_at]
    .. '\t' .. DIGITS[entry.expires_at] .. '\t' .. DIGITS[entry.content_bytes] .. '\t' .. DIGITS[entry.version]
    .. '\t' .. entry.trail .. '\t' .. entry.lease .. '\t' .. entry.settled_as .. '\t' .. entry.score
    .. '\t' .. DIGITS[entry.locked_until] .. '\t' .. DIGITS[entry.attempt] .. '\t' .. DIGITS[entry.acks]
    .. '\t' .. DIGITS[entry.nacks] .. '\t' .. DIGITS[entry.consecutive_acks]
    .. '\t' .. DIGITS[entry.consecutive_nacks] .. '\t' .. entry.phase .. '\t' .. DIGITS[entry.due_at]
    .. (entry.outlived and '\t1\t' or '\t0\t') .. DIGITS[entry.leased_until] .. '\t' .. DIGITS[entry.used_at]
    .. '\t' .. entry.reschedule .. '\t' .. DIGITS[entry.rescheduled] .. '\t' .. entry.death .. '\t' .. entry.breakpoint
end

local function is_expired(entry)
  return entry.expires_at > 0 and entry.expires_at <= now()
end

local function is_receipt_of(entry, receipt)
  return receipt == entry.lease .. entry.generation
end

local function is_leased_with(entry, receipt)
  return entry.phase == 'leased' and is_receipt_of(entry, receipt)
end

local function enter(entry, phase, due_at)
  entry.phase, entry.due_at = phase, due_at
  if phase ~= 'leased' then entry.outlived = false end
  if phase ~= 'removing' then entry.leased_until = 0 end
end

local function awaits_reschedule(entry)
  return entry.reschedule ~= '' and tonumber(string.match(entry.reschedule, '^%d+')) > entry.rescheduled
end

-- Every way back into the queue leads through here, so that none can forget a reschedule.
local function requeue(entry)
  if awaits_reschedule(entry) then
    local number, score, locked_until = string.match(entry.reschedule, '(%S+) (%S+) (%S+)')
    if entry.locked_until == FOREVER_MS then entry.attempt = 0 end
    entry.rescheduled, entry.death = tonumber(number), ''
    entry.score, entry.locked_until = score, tonumber(locked_until)
  end
  if entry.death ~= '' then
    enter(entry, 'dying', now())
  elseif entry.locked_until > 0 and entry.locked_until > now() then
    enter(entry, 'locked', entry.locked_until)
  else
    enter(entry, 'ready', 0)
  end
end

local function condemn(entry)
  if entry.phase == 'leased' then entry.leased_until = entry.due_at end
  enter(entry, 'removing', now() + REMOVAL_GRACE_MS)
end

local function reprieve(entry)
  if entry.leased_until > 0 then enter(entry, 'leased', entry.leased_until) else requeue(entry) end
end

local function lock_type_of(entry)
  return entry.consecutive_nacks > 0 and 'lock_nack' or entry.consecutive_acks > 0 and 'lock_ack' or 'delay'
end

local function stamp_of(entry)
  return string.sub(entry.trail, 1, STAMP_LENGTH)
end

-- Records a change that storage must come to hold. One batch is one step, however often it names
-- the message.
local function take_step(entry, stamp)
  if stamp_of(entry) == stamp then return end
  entry.version = entry.version + 1
  entry.trail = string.sub(stamp .. entry.trail, 1, STAMP_LENGTH * TRAIL_STEPS)
end

-- Whoever runs the script now has the first turn to move it to the dead-letter log.
local function kill(entry, cause, reason)
  entry.locked_until, entry.death = FOREVER_MS, '["' .. cause .. '",' .. reason .. ']'
  enter(entry, 'dying', now() + REMOVAL_GRACE_MS)
end

local function is_last_attempt(entry, settings)
  return entry.attempt >= (settings.max_attempts or math.huge)
end

local function give_up(entry, settings, reason)
  if settings.on_max_attempts ~= 'park' then return kill(entry, 'max_attempts', reason) end
  entry.locked_until = FOREVER_MS
  requeue(entry)
end
