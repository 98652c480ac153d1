import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './programs.ts';

const NAMES = ['start', 'curl', 'worker', 'command', 'engines', 'app', 'handler'];

/** The README's code blocks. Each has a test, and one more or fewer throws until it has too. */
export function blocksOf(): Record<string, string> {
  const blocks = [
    ...readFileSync(join(ROOT, 'README.md'), 'utf8').matchAll(/^```\w*\n(.*?)^```/gms),
  ];
  if (blocks.length !== NAMES.length) throw new Error('A code block of the README has no test');
  return Object.fromEntries(blocks.map(([, code], index) => [NAMES[index], code]));
}
