/**
 * Writes the package's declarations. They are CommonJS, which every `moduleResolution` can read, and each
 * entry has a module that passes them on. So a class is one type, however it was imported.
 */
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import manifest from '#manifest' with { type: 'json' };
import { filesIn, ROOT } from './build/files.ts';

const FOLDER = 'dist/types';
const OWN_IMPORT = /(?<=(?:from |import\()['"])[#.][^'"]*/g;

const fileOf = (name: string): string => join(ROOT, FOLDER, `${name}.d.ts`);

/** Older resolutions know neither `#` names nor imports that end in `.ts`. */
function plainPath(specifier: string, importer: string): string {
  const source = specifier.startsWith('#')
    ? relative(ROOT, fileURLToPath(import.meta.resolve(specifier)))
    : join(dirname(importer), specifier);
  const path = relative(dirname(importer), source).replaceAll('\\', '/').replace(/\.ts$/, '.js');
  return path.startsWith('.') ? path : `./${path}`;
}

rmSync(join(ROOT, FOLDER), { recursive: true, force: true });
execFileSync('tsc -p tsconfig.types.json', { cwd: ROOT, stdio: 'inherit', shell: true });
const entries = Object.values(manifest.exports).filter((entry) => typeof entry !== 'string');
const reached = new Set(
  entries.map((entry) => relative(FOLDER, entry.require.types).replace('.d.ts', '')),
);
for (const name of reached) {
  const text = readFileSync(fileOf(name), 'utf8').replace(OWN_IMPORT, (specifier) => {
    const path = plainPath(specifier, name);
    reached.add(join(dirname(name), path).replace(/\.js$/, ''));
    return path;
  });
  writeFileSync(fileOf(name), text);
}
// tsc also declares what only the code imports.
for (const name of filesIn(FOLDER, '.d.ts')) if (!reached.has(join(name))) rmSync(fileOf(name));
writeFileSync(join(ROOT, FOLDER, 'package.json'), '{ "type": "commonjs" }\n');
for (const entry of entries)
  writeFileSync(join(ROOT, entry.import.types), "export * from './index.js';\n");
