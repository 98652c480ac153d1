/** What is particular to SQLite: its file, as a later release or damage may leave it. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UnavailableError, UnreadableRecord } from '#core';
import { SqliteStorage } from '#storage/sqlite/storage';
import { closing } from '../support/engines.ts';
import { temporaryFolder } from '../support/folders.ts';
import { ROOT } from '../support/programs.ts';
import { additionOf, NOW, recordOf, stateOf } from '../support/records.ts';

const content = { payload: '{"a":1}' };

/** In another process, which can also only do so once the storage has let go of the file. */
function runSql(folder: string, sql: string): unknown[] {
  const script = `const [file, sql] = process.argv.slice(1);
    console.log(JSON.stringify(new (require('libsql'))(file).prepare(sql).all()))`;
  const args = ['--eval', script, join(folder, 'deckard.sqlite'), sql];
  return JSON.parse(execFileSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' }));
}

/** Holds "a" and "b", of which "a" has had this change. */
async function afterChanging(assignments: string) {
  const folder = temporaryFolder();
  const before = new SqliteStorage(folder);
  await before.put(['a', 'b'].map((id) => additionOf(id, { content })));
  await before.close();
  runSql(folder, `UPDATE messages SET ${assignments} WHERE key LIKE '%a' RETURNING key`);
  return { folder, storage: closing(new SqliteStorage(folder)) };
}

test('an add and a settle keep the columns and content that they do not know', async () => {
  const { folder, storage } = await afterChanging(
    `row = json_set(row, '$.later', 7), content = json_set(content, '$.attachment', 'x')`,
  );
  await storage.put([additionOf('a', { content: { payload: '{}' } })]);
  expect(await storage.saveStates([recordOf('a', { state: stateOf({ score: 5 }) })])).toEqual([
    true,
  ]);
  await storage.close();
  expect(
    runSql(folder, `SELECT row ->> 'later' AS later, content FROM messages WHERE key LIKE '%a'`),
  ).toEqual([{ later: 7, content: '{"payload":"{}","attachment":"x"}' }]);
});

test.each([
  ['a later format', `row = json_set(row, '$.v', 2)`],
  ['a row that is not JSON', `row = '{'`],
])('%s is passed over and left alone, until it is deleted', async (_, change) => {
  const { storage } = await afterChanging(change);
  expect(await storage.scan({ cursor: null, limit: 10, orphansBeforeMs: NOW })).toMatchObject({
    records: [{ id: 'b' }],
    unreadable: [{ where: { location: 'q\na' } }],
  });
  expect(await storage.put([additionOf('a')])).toEqual([{ outcome: 'blocked' }]);
  expect(await storage.saveStates([recordOf('a')])).toEqual([false]);
  expect(await storage.delete([recordOf('a')])).toBe(1);
});

test('damaged content stops only its own message, and an add does not hide it', async () => {
  const { storage } = await afterChanging(`content = '{"payload":1}'`);
  await storage.put([additionOf('a')]);
  expect(await storage.readMessages([recordOf('a'), recordOf('b')])).toEqual([
    expect.any(UnreadableRecord),
    expect.objectContaining({ content }),
  ]);
});

test('a failure of SQLite is an outage, which undoes the batch and does not last', async () => {
  const { folder, storage: first } = await afterChanging('key = key');
  await first.close();
  await expect(first.ping()).rejects.toThrow(UnavailableError);
  runSql(
    folder,
    `CREATE TRIGGER fault BEFORE INSERT ON messages WHEN new.key LIKE '%d' BEGIN SELECT raise(ABORT, 'no'); END`,
  );
  const storage = closing(new SqliteStorage(folder));
  await expect(storage.put([additionOf('c'), additionOf('d')])).rejects.toThrow(UnavailableError);
  expect(await storage.put([additionOf('c')])).toMatchObject([{ outcome: 'created' }]);
});
