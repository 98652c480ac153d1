/** The built command, against a test queue. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startTestQueue } from '#testing';
import { runCommand } from '../support/command.ts';

export async function open() {
  const queue = await startTestQueue();
  const cwd = mkdtempSync(join(tmpdir(), 'deckard-'));
  onTestFinished(() => queue.stop().then(() => rmSync(cwd, { recursive: true })));
  /** A list of arguments, or a line of them without quoting. */
  const run = (line: string | string[], input = '') =>
    runCommand(Array.isArray(line) ? line : line.split(' '), { cwd, url: queue.url, input });
  const json = async (line: string) =>
    (await run(`${line} --json`)).out
      .trim()
      .split('\n')
      .map((each) => JSON.parse(each));
  async function kill(...ids: string[]) {
    await queue.deckard.add(ids.map((id) => ({ queue: 'q', id })));
    await queue.deckard.pull({ queue: 'q', amount: ids.length });
    await queue.deckard.nackBatch({
      messages: ids.map((id) => ({ queue: 'q', id, reason: `why ${id}`, deadLetter: true })),
    });
  }
  return { ...queue, run, json, kill, path: (name: string) => join(cwd, name) };
}
