-- Replies with since when the call's one wake target has had deliverable work and no worker, or with 0.

local Workers = require 'workers'
local Shard = require 'shard'
local Text = require 'text'
local int = Text.int

Shard.open()
return { int(Workers.first_target().unanswered_since) }
