import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { startLocalServer } from '../support/local-server.ts';
import { ROOT } from '../support/programs.ts';
import { numbered } from '../support/service.ts';

test('a message that ends its process dies alone, with max_attempts 3', async () => {
  const { url, call, remove } = await startLocalServer();
  onTestFinished(remove);
  await call('edit-queue', { queue: 'q', configuration: { max_attempts: 3 } });
  const messages = numbered(201, (n) => ({
    queue: 'q',
    score: 1 + n,
    ...(n === 20 && { id: 'poison' }),
  }));
  await call('add', { messages });

  const exitCodes = [];
  while (exitCodes.length === 0 || exitCodes.at(-1) === 9) {
    const child = spawn(process.execPath, ['--import', 'tsx', 'test/client/crashing-worker.ts'], {
      cwd: ROOT,
      env: { ...process.env, DECKARD_URL: url },
      stdio: 'inherit',
    });
    onTestFinished(() => void child.kill());
    exitCodes.push((await once(child, 'exit'))[0]);
  }
  expect(exitCodes).toEqual([9, 9, 9, 0]);
  await expect.poll(() => call('count')).toEqual({ count: 0 });
  expect((await call('dlq/read', { queue_prefix: 'q' })).entries).toMatchObject([
    { reason: 'timeout', message: { id: 'poison', timeouts: 3 } },
  ]);
});
