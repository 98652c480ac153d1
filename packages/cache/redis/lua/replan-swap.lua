-- Compare-and-set on how far a prefix's queues have been replanned: the settings' version, and the last
-- queue done. No `next` ends it. Replies with what is saved by then, or with nothing if it has ended.

local Agenda = require 'agenda'
local Call = require 'call'
local Text = require 'text'

local given = Call.parameters
local field = Agenda.member('replan', given.prefix)
local saved = redis.call('HGET', Call.SHARD, field)
if saved and saved ~= Text.line(given.version or '', given.last or '') then return Text.fields_of(saved) end
if saved and given.next then
  redis.call('HSET', Call.SHARD, field, Text.line(given.version, given.next))
  return { given.version, given.next }
end
redis.call('HDEL', Call.SHARD, field)
redis.call('ZREM', Call.AGENDA, field)
return {}
