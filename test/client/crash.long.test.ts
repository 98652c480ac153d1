import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { startLocalServer } from '../support/local-server.ts';
import { ROOT } from '../support/programs.ts';
import { numbered } from '../support/service.ts';

test.each([
  ['one queue', () => 'q', { DECKARD_QUEUE: 'q' }],
  ['a prefix with one message in each queue', (n) => `q::${n}`, { DECKARD_QUEUE_PREFIX: 'q' }],
])(
  'a message that ends its process dies alone with max_attempts 3, in %s',
  async (_, queueOf, scope) => {
    const { url, call, remove } = await startLocalServer();
    onTestFinished(remove);
    await call('edit-queue', { queue_prefix: 'q', configuration: { max_attempts: 3 } });
    const messages = numbered(201, (n) => ({
      queue: queueOf(n),
      score: 1 + n,
      ...(n === 20 && { id: 'poison' }),
    }));
    await call('add', { messages });

    const exitCodes = [];
    let printed = '';
    while (exitCodes.length === 0 || exitCodes.at(-1) === 9) {
      const child = spawn(process.execPath, ['--import', 'tsx', 'test/client/crashing-worker.ts'], {
        cwd: ROOT,
        env: { ...process.env, DECKARD_URL: url, ...scope },
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      onTestFinished(() => void child.kill());
      child.stdout.on('data', (text) => (printed += text));
      exitCodes.push((await once(child, 'close'))[0]);
    }
    expect(exitCodes).toEqual([9, 9, 9, 0]);
    await expect.poll(() => call('count')).toEqual({ count: 0 });
    expect((await call('dlq/read', { queue_prefix: 'q' })).entries).toMatchObject([
      { reason: 'timeout', message: { id: 'poison', timeouts: 3 } },
    ]);
    expect(printed, 'a healthy message was in two of the crashes').toMatch(/^m\d+ 2$/m);
  },
);
