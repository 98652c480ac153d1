import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { residentMiB } from './stack.ts';

/** Runs the built `deckard`, and tells how long it took and how much memory. */
export async function measureCommand(args: string[], input: Iterable<string> = []) {
  const startMs = performance.now();
  const command = spawn(process.execPath, ['dist/cli/index.mjs', ...args], {
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  Readable.from(input).pipe(command.stdin);
  let peakMiB = 0;
  const sampling = setInterval(() => {
    peakMiB = Math.max(peakMiB, residentMiB(command.pid));
  }, 250);
  const [code] = await once(command, 'exit');
  clearInterval(sampling);
  assert.equal(code, 0);
  return { seconds: Math.round((performance.now() - startMs) / 1000), 'peak MiB': peakMiB };
}
