/** The command's time and memory while it exports and restores: npm run bench:backup [-- COUNT] */
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { measureCommand } from './command.ts';
import { idOf, inBatches, PAYLOAD, startStack } from './stack.ts';

const count = Number(process.argv[2] ?? 1_000_000);
const folder = mkdtempSync(join(tmpdir(), 'deckard-'));
const file = join(folder, 'backup.jsonl');

async function onNewStack(work) {
  const stack = await startStack();
  try {
    const cost = await work(stack);
    assert.deepEqual(await stack.deckard.count(), { count });
    return cost;
  } finally {
    await stack.remove();
  }
}

try {
  console.table({
    export: await onNewStack(async ({ deckard, url }) => {
      await inBatches(count, (numbers) =>
        deckard.add(numbers.map((n) => ({ queue: 'q', id: idOf(n), payload: PAYLOAD }))),
      );
      return measureCommand(['export', '--output', file, '--url', url]);
    }),
    restore: await onNewStack(({ url }) => measureCommand(['restore', file, '--url', url])),
  });
  console.log(`${count} messages take ${Math.round(statSync(file).size / 2 ** 20)} MiB`);
} finally {
  rmSync(folder, { recursive: true });
}
