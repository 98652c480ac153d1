-- Item: counter, detail, amount.

for _, queue in ipairs(open_queues()) do
  for counter, detail, amount in string.gmatch(queue.items, '(%S+)\t([^\t]*)\t(%d+)') do
    count(queue, counter, detail, tonumber(amount))
  end
end
commit()
return { '' }
