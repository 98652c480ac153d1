/** Kept-alive sockets that died while idle, against a real HTTP server. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Deckard } from '#client';

async function openWarm() {
  const sockets = [];
  /** The server has forgotten these, and resets one when a request comes on it. */
  const forgotten = new Set();
  let served = 0;
  const server = createServer(({ socket }, response) => {
    if (forgotten.has(socket)) return void socket.resetAndDestroy();
    served++;
    response.end('{"messages":[]}');
  }).on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    vi.useRealTimers();
    server.close().closeAllConnections();
  });
  const deckard = new Deckard({ url: `http://127.0.0.1:${server.address().port}` });
  const pull = () => deckard.pull({ queue: 'q' });
  await Promise.all([pull(), pull(), pull()]);
  const forgetAll = () => sockets.map((socket) => forgotten.add(socket));
  return { sockets, pull, forgetAll, served: () => served };
}

test('a socket in steady use is kept', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  const { sockets, pull } = await openWarm();
  const before = sockets.length;
  for (let left = 5; left > 0; left--) await pull();
  expect(sockets).toHaveLength(before);
});

test.each(['resetAndDestroy', 'destroy'])(
  'a pull works straight after the server calls %s on idle sockets',
  async (close) => {
    const { sockets, pull, served } = await openWarm();
    for (const socket of sockets) socket[close]();
    expect([await pull(), served()]).toEqual([{ messages: [] }, 4]);
  },
);

test.each(['Date', 'performance'])(
  'a pull works after a freeze that only %s shows',
  async (clock) => {
    vi.useFakeTimers({ toFake: [clock] });
    const { pull, forgetAll, served } = await openWarm();
    forgetAll();
    vi.advanceTimersByTime(600_000);
    expect([await pull(), served()]).toEqual([{ messages: [] }, 4]);
  },
);

test('a pull that may have arrived is not sent again', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  const { pull, forgetAll, served } = await openWarm();
  forgetAll();
  await expect(pull()).rejects.toMatchObject({ code: 'unavailable' });
  expect(served()).toBe(3);
});
