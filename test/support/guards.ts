/** Turns the name of a guard into the edit that cuts it out, so that rewording the guard breaks no test. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAst } from 'vitest/node';
import { ROOT } from './programs.ts';
import type { Edit } from './variant.ts';

/** `guard` is a function, a method, a variable or a table's row of the file. It gives `gives`, whatever it did before. */
export interface Cut {
  file: string;
  guard: string;
  gives: string;
}

/** Where a guard's declaration starts, the part of it to replace, and what that becomes. */
type Change = { start: number; from: number; to: number; text: string };

function inLua(source: string, { guard, gives }: Cut): Change[] {
  const declaration = new RegExp(
    `function (?:\\w+\\.)?${guard}\\(.*\\)()|local ${guard} = (.*)`,
    'dg',
  );
  return [...source.matchAll(declaration)].map(({ index, indices: [, body, value] }) => {
    const [from, to] = body ?? value;
    return { start: index, from, to, text: body ? ` do return ${gives} end` : gives };
  });
}

function* nodesOf(node) {
  if (node?.type) yield node;
  for (const child of Object.values(node ?? {}))
    if (typeof child === 'object') yield* nodesOf(child);
}

const nameOf = ({ id, key, value }) => (id ?? ((value?.body || value?.properties) && key))?.name;

function inTypeScript(source: string, { guard, gives }: Cut): Change[] {
  return [...nodesOf(parseAst(source, { lang: 'ts' }))]
    .filter((node) => nameOf(node) === guard)
    .map((node) => {
      const value = node.init ?? node.value ?? node;
      const { start: from, end: to } = value.body ?? value;
      return { start: node.start, from, to, text: value.body ? `{ return ${gives}; }` : gives };
    });
}

export function cutOut(cut: Cut): Edit {
  const { file, guard } = cut;
  const source = readFileSync(join(ROOT, file), 'utf8');
  const changes = (file.endsWith('.lua') ? inLua : inTypeScript)(source, cut);
  if (changes.length !== 1) throw new Error(`${file} must declare ${guard} exactly once`);
  const [{ start, from, to, text }] = changes;
  return { file, code: source.slice(start, to), instead: source.slice(start, from) + text };
}
