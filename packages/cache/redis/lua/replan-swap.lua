-- Compare-and-set on how far a prefix's queues have been replanned: the settings' version, and the last
-- queue done. An empty `last` ends it. Replies with what is saved by then, or with nothing if it has ended.

local Agenda = require 'agenda'
local Call = require 'call'
local Text = require 'text'

local prefix, expected_version, expected_last, last = Call.parameters()
local field = Agenda.member('replan', prefix)
local saved = redis.call('HGET', Call.SHARD, field)
if saved and saved ~= expected_version .. '\t' .. expected_last then return Text.fields_of(saved) end
if saved and last ~= '' then
  redis.call('HSET', Call.SHARD, field, expected_version .. '\t' .. last)
  return { expected_version, last }
end
redis.call('HDEL', Call.SHARD, field)
redis.call('ZREM', Call.AGENDA, field)
return {}
