/** Makes each counter of the prefix "p" move. `pass` lets that many milliseconds go by, and the housekeeper run. */
export async function busyDay(call, pass: (ms: number) => Promise<unknown>) {
  const queue = 'p::a';
  const add = (id: string, fields = {}) => call('add', { messages: [{ queue, id, ...fields }] });
  const pull = (ack_deadline_ms = 1e6) => call('pull', { queue, amount: 9, ack_deadline_ms });
  await pull();
  for (const id of ['acked', 'nacked', 'dead']) await add(id);
  await pull();
  await call('ack', { queue, id: 'acked', reason: 'fine', reason_code: 'fine', lock_ms: 10 });
  await call('nack', {
    queue,
    id: 'nacked',
    reason: 'HTTP 500',
    reason_code: 'http_500',
    lock_ms: 10,
  });
  await call('nack', {
    queue,
    id: 'dead',
    reason: 'HTTP 500',
    reason_code: 'http_500',
    dead_letter: true,
  });
  await add('slow');
  await pull(10);
  await add('expired', { ttl_minutes: 1e-4 });
  await call('edit-queue', { queue: 'p::small', configuration: { max_elements: 1 } });
  await call('add', { messages: ['x', 'y'].map((id) => ({ queue: 'p::small', id })) });
  await pass(20);
}
