/** Builds the source with some of it changed: a guard cut out, smaller bounds, or a later release's features. */
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './programs.ts';

/** `code` must be in the file exactly once. */
export interface Edit {
  file: string;
  code: string;
  instead: string;
}

const LUA = 'packages/cache/redis/lua';

/** Returns the exports of `entry`. Paths are from the root of the project. */
export async function importVariant(entry: string, edits: Edit[]) {
  const edited = new Map<string, string>();
  const textOf = (file: string) => edited.get(file) ?? readFileSync(join(ROOT, file), 'utf8');
  for (const { file, code, instead } of edits) {
    const parts = textOf(file).split(code);
    if (parts.length !== 2) throw new Error(`${file} must hold this exactly once: ${code}`);
    edited.set(file, parts.join(instead));
  }
  const scripts = readdirSync(join(ROOT, LUA), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.lua'))
    .map((file) => [file.replace('.lua', ''), textOf(`${LUA}/${file}`)]);
  edited.set(
    'packages/cache/redis/lua-files.ts',
    `const texts = new Map(${JSON.stringify(scripts)}); export const luaFile = (name) => texts.get(name);`,
  );

  // From here the bundle finds the libraries, and vitest leaves it to Node.
  const outfile = join(ROOT, 'node_modules/.cache', `${randomUUID()}.mjs`);
  const load = ({ path }) => {
    const contents = edited.get(relative(ROOT, path));
    return contents && { contents, loader: 'ts' };
  };
  await build({
    entryPoints: [join(ROOT, entry)],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    plugins: [{ name: 'edits', setup: ({ onLoad }) => onLoad({ filter: /\.ts$/ }, load) }],
  });
  return import(outfile).finally(() => rmSync(outfile));
}
