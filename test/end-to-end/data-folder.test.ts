/** What the local server keeps with nothing set, in real processes. */
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BUNDLES_FILE, type Bundle, chunksInUse } from '../../infra/construct/parts.ts';
import { removing, servers, uniqueName } from '../support/engines.ts';
import { temporaryFolder } from '../support/folders.ts';
import { redisSettings, serverProcess, startLocalServer } from '../support/local-server.ts';
import { Process } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { redisCommand } from '../support/servers.ts';
import { claimOf, numbered } from '../support/service.ts';

const startIn = async (folder: string, more = {}) =>
  removing(await startLocalServer({ DECKARD_DATA_DIR: folder, ...more }));

const ONE = { messages: [{ queue: 'q', id: 'a' }] };
const modeOf = (path: string) => (statSync(path).mode & 0o777).toString(8);

/** Starts the built command in a new git repository. */
async function serveInProject(args: string[], environment = {}, prepare = (_: string) => {}) {
  const project = temporaryFolder();
  mkdirSync(project);
  const git = (...words: string[]) => execFileSync('git', words, { cwd: project, stdio: 'pipe' });
  git('init');
  prepare(project);
  const command = [process.execPath, join(ROOT, 'dist/cli/index.mjs'), 'serve', '--port', '0'];
  const server = new Process(
    ['sh', '-c', 'cd "$0" && exec "$@"', project, ...command, ...args],
    /Listening on/,
    environment,
  );
  onTestFinished(async () => void (await server.stop()));
  await server.start();
  return { project, untracked: String(git('status', '--porcelain')) };
}

test('after kill -9, the first requests find all that was acknowledged', async () => {
  const folder = temporaryFolder();
  const first = await startIn(folder);
  const { call } = first;
  await call('edit-queue', { queue: 'q', configuration: { max_attempts: 7 } });
  const messages = numbered(3, (n) => ({ queue: 'q', score: n + 1, payload: { n } }));
  await call('add', { messages });
  const [kept, done, dead] = (await call('pull', { queue: 'q', amount: 3 })).messages.map(claimOf);
  await call('ack', { ...kept, breakpoint: 'page-2' });
  await call('ack', { ...done, remove_message: true });
  await call('nack', { ...dead, dead_letter: true });

  // Several pages of a rebuild, with adds still under way at the kill.
  let acknowledged = 0;
  async function addUntilKilled(queue: string) {
    for (let round = 0; ; round++) {
      const batch = numbered(100, (n) => ({ queue, id: `${round}-${n}` }));
      const reply = await call('add', { messages: batch }).catch(() => undefined);
      if (!reply) return { queue, least: 100 * round };
      acknowledged += reply.created_count;
      if (acknowledged >= 3000) first.process.signal('SIGKILL');
    }
  }
  const written = await Promise.all(['x', 'y', 'z'].map(addUntilKilled));
  await first.remove();

  const second = await startIn(folder, { DECKARD_HOUSEKEEPER_ENABLED: 'false' });
  for (const { queue, least } of written.toReversed())
    expect([least, least + 100]).toContain((await second.call('count', { queue })).count);
  expect(await second.call('pull', { queue: 'q', amount: 3 })).toMatchObject({
    messages: [{ id: 'm0', payload: { n: 0 }, breakpoint: 'page-2' }],
  });
  expect(await second.call('get-queue', { queue: 'q' })).toMatchObject({
    configuration: { max_attempts: 7 },
  });
  expect(await second.call('dlq/stats', { queue_prefix: 'q' })).toMatchObject({ entries: 1 });
});

test('a second server on the folder is refused, and the first goes on', async () => {
  const folder = temporaryFolder();
  const first = await startIn(folder);
  await expect(serverProcess({ DECKARD_DATA_DIR: folder }).start()).rejects.toThrow(
    `Exit code 1:\ndeckard: another server is using the data folder ${folder}; stop it, or choose`,
  );
  expect(await first.call('add', ONE)).toMatchObject({ created_count: 1 });
});

test('a folder that cannot be used is named, with the cause', async () => {
  const folder = temporaryFolder();
  const file = join(folder, 'deckard.sqlite');
  mkdirSync(folder);
  writeFileSync(file, 'This is something else.\n'.repeat(100));
  const startOn = (path: string) => serverProcess({ DECKARD_DATA_DIR: path }).start();
  await expect(startOn(folder)).rejects.toThrow(`keep data in ${folder} (file is not a database)`);
  await expect(startOn(file)).rejects.toThrow(`keep data in ${file} (EEXIST`);
});

test('the default folder is private, and git does not see it', async () => {
  const { project, untracked } = await serveInProject([]);
  const paths = ['', 'deckard.sqlite', 'deckard.sqlite-wal'];
  expect(paths.map((path) => modeOf(join(project, '.deckard', path)))).toEqual([
    '700',
    '600',
    '600',
  ]);
  expect(untracked).toBe('');
});

test("in a folder of the user's, it hides only its own files", async () => {
  const { project, untracked } = await serveInProject(['--data', '.'], {}, (folder) => {
    writeFileSync(join(folder, '.gitignore'), 'notes');
    for (const name of ['notes', 'app.js']) writeFileSync(join(folder, name), '');
  });
  expect(untracked).toBe('?? .gitignore\n?? app.js\n');
  expect(modeOf(join(project, 'deckard.sqlite'))).toBe('600');
});

test('memory storage writes nothing', async () => {
  const { project } = await serveInProject([], { DECKARD_STORAGE_TYPE: 'memory' });
  expect(readdirSync(project)).toEqual(['.git']);
});

test('flush empties the folder too', async () => {
  const folder = temporaryFolder();
  const first = await startIn(folder);
  await first.call('add', ONE);
  expect(await first.call('flush')).toEqual({ success: true });
  expect(await first.call('count')).toEqual({ count: 0 });
  await first.remove();
  expect(await (await startIn(folder)).call('count')).toEqual({ count: 0 });
});

test.skipIf(!servers.redis)(
  'in Redis a folder keeps its keys, and a copy or a new one in its place gets others',
  async () => {
    const [folder, copy, prefix] = [temporaryFolder(), temporaryFolder(), uniqueName()];
    async function shardsAfterUsing(path: string) {
      const server = await startIn(path, redisSettings(servers.redis, prefix));
      await server.call('add', ONE);
      await server.process.stop('SIGTERM');
      return (await redisCommand(servers.redis, 'KEYS', `{${prefix}:*:shard`)).length;
    }
    expect([await shardsAfterUsing(folder), await shardsAfterUsing(folder)]).toEqual([1, 1]);
    cpSync(folder, copy, { recursive: true });
    rmSync(folder, { recursive: true });
    expect([await shardsAfterUsing(copy), await shardsAfterUsing(folder)]).toEqual([2, 3]);
  },
);

test('no function is uploaded with SQLite', () => {
  const read = (name: string) => readFileSync(join(ROOT, 'dist/functions', name), 'utf8');
  const uploaded = Object.entries<Bundle>(JSON.parse(read(BUNDLES_FILE))).flatMap(
    ([name, bundle]) => [bundle.entry, ...chunksInUse(bundle, {}, name)],
  );
  expect(uploaded).toContain('add.mjs');
  expect([...new Set(uploaded)].filter((chunk) => read(chunk).includes('libsql'))).toEqual([]);
});
