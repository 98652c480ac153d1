/** A user's worker, which one message ends. It leaves by itself when nothing is left. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Deckard } from '#client';

const options = { concurrency: 50, leaseMs: 3000, stopIfIdleMs: 10_000 };
new Deckard().work(options, async ({ id, timeouts }) => {
  await sleep(id === 'poison' ? 2 : 10);
  if (id === 'poison') process.exit(9);
  console.log(`${id} ${timeouts}`);
});
