import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

let parent: string | undefined;

/** A path where nothing is yet. It goes when the test run ends, or outside one, when this process does. */
export function temporaryFolder(): string {
  parent ??= process.env.DECKARD_TEST_FOLDER ?? makeParent();
  return join(parent, randomUUID());
}

export function makeParent(): string {
  const folder = mkdtempSync(join(tmpdir(), 'deckard-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives a server that names no storage a data folder of its own. */
export const withOwnData = (environment: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv =>
  environment.DECKARD_STORAGE_TYPE
    ? environment
    : { DECKARD_DATA_DIR: temporaryFolder(), ...environment };
