-- What holds a queue's deliveries back, besides a pause.
--
-- The rate limit's bucket is kept as a debt, in deliveries times the window's milliseconds. Each
-- millisecond pays off `rate_limit` of it, so the arithmetic stays in whole numbers.

local Call = require 'call'
local now = Call.now

local Flow = {}

-- The earlier of two times, either of which may be nil.
function Flow.earlier(first, second)
  return first and second and math.min(first, second) or first or second
end

local function bucket_of(queue)
  local limit, window = queue.settings.rate_limit, queue.settings.rate_window_ms
  local debt = queue.debt
  if debt > 0 and queue.debt_window ~= window then debt = math.ceil(debt / queue.debt_window * window) end
  return limit, window, math.min(debt, limit * window)
end

local function debt_now(queue)
  local limit, _, debt = bucket_of(queue)
  return math.max(0, debt - math.max(0, now() - queue.debt_at) * limit)
end

function Flow.charge(queue, deliveries)
  if deliveries == 0 or not queue.settings.rate_limit then return end
  local window = queue.settings.rate_window_ms
  queue.debt, queue.debt_at, queue.debt_window = debt_now(queue) + deliveries * window, now(), window
end

function Flow.refund(queue)
  queue.debt = math.max(0, queue.debt - queue.debt_window)
end

function Flow.lock(queue, lock_ms)
  if lock_ms ~= '0' then queue.locked_until = math.max(queue.locked_until, now() + lock_ms) end
end

-- When the queue's lock and its rate limit both allow a delivery.
local function opens_at(queue)
  if not queue.settings.rate_limit then return queue.locked_until end
  local limit, window, debt = bucket_of(queue)
  local excess = debt - (limit - 1) * window
  return math.max(queue.locked_until, excess > 0 and queue.debt_at + math.ceil(excess / limit) or 0)
end

-- How many messages may be leased now.
function Flow.allowance_of(queue)
  local settings = queue.settings
  if settings.paused or queue.locked_until > now() then return 0 end
  local allowance = (settings.max_in_flight or math.huge) - queue.leased
  if not settings.rate_limit then return allowance end
  local limit, window = bucket_of(queue)
  return math.min(allowance, limit - math.ceil(debt_now(queue) / window))
end

-- An empty queue is remembered until `forget_at`, or emptying it would lift its limits. 0 if none binds.
function Flow.plan_forgetting(queue)
  local window = queue.debt_at > 0 and queue.settings.rate_window_ms or 0
  queue.forget_at = math.max(queue.locked_until, queue.debt_at + window)
  if queue.forget_at > 0 and queue.forget_at <= now() then
    queue.forget_at, queue.locked_until, queue.debt, queue.debt_at, queue.debt_window = 0, 0, 0, 0, 0
  end
end

function Flow.next_due_of(queue)
  local opening = queue.size > 0 and opens_at(queue) > now() and opens_at(queue) or FOREVER_MS
  return math.min(queue.heads.leased or FOREVER_MS, queue.heads.locked or FOREVER_MS, opening)
end

-- When the queue can next deliver, if nothing else happens to it: 0 for now, FOREVER_MS for never.
-- A prefix's pause is left out, so that lifting it need not touch every queue.
function Flow.deliverable_at(queue)
  if queue.is_paused_itself then return FOREVER_MS end
  local at = queue.ready > 0 and 0 or Flow.earlier(queue.heads.leased, queue.heads.locked) or FOREVER_MS
  if queue.leased >= (queue.settings.max_in_flight or math.huge) then
    at = math.max(at, queue.heads.leased or 0)
  end
  at = math.max(at, opens_at(queue))
  return (at == 0 or at == FOREVER_MS or at > now()) and at or 0
end

return Flow
