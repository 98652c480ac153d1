import { appendFileSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const FILE = 'deckard.sqlite';

/**
 * Makes the database's file if there is none, private and hidden from git, and returns its real path.
 * A folder that was there may be the user's project, so its mode and its other files are left alone.
 */
export function prepareFolder(folder: string): string {
  const isNew = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined;
  const file = join(realpathSync(folder), FILE);
  if (!existsSync(file)) {
    appendFileSync(join(folder, '.gitignore'), isNew ? '*\n' : `\n/${FILE}*\n`);
    // SQLite gives its log the mode of this file.
    writeFileSync(file, '', { mode: 0o600, flag: 'a' });
  }
  return file;
}
