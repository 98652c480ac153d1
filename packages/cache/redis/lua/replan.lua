-- Works out afresh when each queue is due, after a change to its prefix's settings.

for _, queue in ipairs(open_queues()) do queue.needs_replanning = true end
commit()
return { '' }
