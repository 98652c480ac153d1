-- What the shard's hash keeps about each queue, so that most scripts need not look at its sets: its
-- numbers, its heads, and then whatever a later release has added.

local Sets = require 'sets'
local Text = require 'text'
local int = Text.int

local Summary = {}

-- `excess`, `turn_at` and `forget_at` are as last planned, which may have been under other settings.
local NUMBERS = {
  'size', 'ready', 'leased', 'excess', 'turn_at', 'forget_at', 'locked_until', 'debt', 'debt_at', 'debt_window',
  'width', 'widest', 'evict_after', 'lease_filed_at', 'pulled_at', 'retries', 'since_retry', 'orphans',
  'alone_since', 'alone_until', 'line_end',
}
local KNOWN = #NUMBERS + #Sets.HEADS
local PATTERN = Text.pattern_of(KNOWN)

function Summary.holds_entries(queue)
  return queue.size > 0 or queue.orphans > 0 or queue.heads.removing ~= nil
end

-- False for a queue with nothing to remember, which so leaves nothing behind.
function Summary.encode(queue)
  if not Summary.holds_entries(queue) and queue.forget_at == 0 then return false end
  local fields = {}
  for index, name in ipairs(NUMBERS) do fields[index] = string.format('%.0f', queue[name]) end
  for index, head in ipairs(Sets.HEADS) do
    fields[#NUMBERS + index] = queue.heads[head] and int(queue.heads[head]) or ''
  end
  return table.concat(fields, '\t') .. queue.unknown
end

function Summary.restore(queue, summary)
  local fields = { string.match(summary or '', PATTERN) }
  for index, name in ipairs(NUMBERS) do queue[name] = tonumber(fields[index]) or 0 end
  for index, head in ipairs(Sets.HEADS) do queue.heads[head] = tonumber(fields[#NUMBERS + index]) end
  queue.unknown = fields[KNOWN + 1] or ''
  if not summary then queue.turn_at = FOREVER_MS end
end

return Summary
