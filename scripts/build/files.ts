import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export type Files = Map<string, Uint8Array>;

/** The paths of the files under a folder, without the extension. */
export function filesIn(folder: string, extension: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(extension))
    .map((file) => file.slice(0, -extension.length))
    .sort();
}

/** Leaves files that are already right alone, so that a build never disturbs a synthesis under way. */
export function fill(folder: string, files: Files): void {
  const path = join(ROOT, 'dist', folder);
  mkdirSync(path, { recursive: true });
  for (const [name, contents] of files) {
    const file = join(path, name);
    if (!existsSync(file) || !readFileSync(file).equals(contents))
      writeFileSync(file, contents, { mode: 0o755 });
  }
  for (const name of readdirSync(path))
    if (!files.has(name)) rmSync(join(path, name), { recursive: true });
}
