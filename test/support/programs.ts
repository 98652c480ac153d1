/** Finds the programs that tests run: on PATH, or else installed by micromamba into .servers/. */
import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const PROGRAMS = {
  'redis-6.2': { binary: 'redis-server', packages: ['redis-server=6.2.5'] },
  'redis-8.8': { binary: 'redis-server', packages: ['redis-server=8.8.0'] },
  'valkey-9.1': { binary: 'valkey-server', packages: ['valkey-server=9.1.0'] },
  'mongodb-7.0': { binary: 'mongod', packages: ['mongodb=7.0.34'] },
  'mongodb-8.0': { binary: 'mongod', packages: ['mongodb=8.0.23'] },
  'moto-5.1': { binary: 'python', packages: ['moto=5.1.22', 'flask', 'flask-cors'] },
  'cfn-lint-1.47': { binary: 'python', packages: ['cfn-lint=1.47.1'] },
  'node-24': { binary: 'node', packages: ['nodejs=24'] },
};

export type ProgramName = keyof typeof PROGRAMS;

/** Every version of every server, each exactly as pinned, rather than one of each kind. */
export const TESTS_ALL_VERSIONS = process.env.DECKARD_TEST_SERVERS === 'all';

export function onPath(binary: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => join(folder, binary)).find(existsSync);
}

/** Throws, saying why, if the program cannot be had. */
export function findProgram(name: ProgramName, { exact = TESTS_ALL_VERSIONS } = {}): string {
  const { binary, packages } = PROGRAMS[name];
  const found = exact ? undefined : onPath(binary);
  if (found) return found;

  const folder = join(ROOT, '.servers', name);
  const finished = join(folder, '.installed');
  if (!existsSync(finished)) {
    if (!onPath('micromamba')) {
      throw new Error(
        exact ? 'micromamba is not on PATH' : `neither ${binary} nor micromamba is on PATH`,
      );
    }
    console.error(`Installing ${packages[0]} into .servers/${name}`);
    rmSync(folder, { recursive: true, force: true });
    const options = ['--quiet', '--yes', '--prefix', folder, '--override-channels'];
    execFileSync('micromamba', ['create', ...options, '--channel', 'conda-forge', ...packages], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    writeFileSync(finished, '');
  }
  return join(folder, 'bin', binary);
}
