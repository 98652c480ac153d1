-- Works out afresh when each queue is due, after a change to its prefix's settings.

open_queues()
commit()
return { '' }
