-- Item: id.

return for_each_item(function() return false end)
