-- Settings, as the shard holds them: a version, then each of SETTING_NAMES or '' if it is unset.

local function prefix_of(name)
  local prefix = string.match(name, '^(.-)::') or name
  return prefix == '' and '::' or prefix
end

local function settings_field(level, name)
  return level .. '-settings:' .. name
end

-- 0 if there are none, as in storage.
local function version_of(line)
  return line and tonumber(string.match(line, '^%d+')) or 0
end

-- Each of a queue's own settings, or else its prefix's. An unset one is nil.
local function inherit(own, defaults)
  local settings = {}
  for _, line in ipairs({ defaults or '', own or '' }) do
    for index, value in ipairs(fields_of(line)) do
      if index > 1 and value ~= '' then settings[SETTING_NAMES[index - 1]] = tonumber(value) or value end
    end
  end
  return settings
end
