/** `deckard import`, as built, on collections that the original Deckard wrote. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BSON, MongoClient } from 'mongodb';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startServer } from '#server';
import { runCommand } from '../support/command.ts';
import { CACHE, closing, openMongo, servers, uniqueName } from '../support/engines.ts';
import { ROOT } from '../support/programs.ts';
import { onEachStack, openService } from '../support/service.ts';

const SHOP = 'crawler:sites::shop';
const FILES = ['deckard-queue-configuration.jsonl', 'deckard-queue.jsonl'].map((name) =>
  join(ROOT, 'test/fixtures', name),
);
const [LIMIT_LINES, LINES] = FILES.map((path) => readFileSync(path, 'utf8').trim().split('\n'));
const ALL_IN = { messages: 7, limits: 1, rejected: 0 };
const EARLIER_COPY = { code: 1, err: expect.stringMatching(/earlier copy.*purge.*--restart/) };

async function importer(open = openService) {
  const service = await open();
  const server = await startServer(service.context, {
    host: '127.0.0.1',
    port: 0,
    taskDelaysMs: {},
  });
  const cwd = mkdtempSync(join(tmpdir(), 'deckard-'));
  onTestFinished(() => server.stop().then(() => rmSync(cwd, { recursive: true })));
  async function runImport(...args: string[]) {
    const ran = await runCommand(['import', '--json', ...args], { cwd, url: server.url });
    return { ...ran, ...JSON.parse(ran.out) };
  }
  function importText(contents: string | Buffer) {
    writeFileSync(join(cwd, 'export'), contents);
    return runImport('export');
  }
  return { ...service, runImport, importText };
}

async function expectSample({ call, get }) {
  const never = { expires_at_ms: null };
  const counters = { acks: 0, nacks: 0, consecutive_acks: 0, consecutive_nacks: 0 };
  const acked = { attempt: 0, diagnostics: { ...counters, acks: 1, consecutive_acks: 1 } };
  const nacked = { attempt: 1, diagnostics: { ...counters, nacks: 1, consecutive_nacks: 1 } };
  const lockEndMs = 1_798_172_725_494 + 315_360_000_000;
  expect((await call('list-messages', { queue: SHOP })).messages).toMatchObject([
    { id: 'nack-locked', state: 'ready', score: 0, ...nacked, ...never },
    { id: 'nacked', state: 'ready', score: 0, ...nacked, ...never },
    { id: 'leased', state: 'ready', score: 5, diagnostics: counters, ...never },
    { id: 'fresh', state: 'ready', score: 6.5, expires_at_ms: 2_113_532_725_423 },
    {
      ...{ id: 'acked', state: 'ready', score: 40, breakpoint: 'page-3', ...acked, ...never },
      ...{ description: 'front page', string_payload: '{"depth":2}', metadata: { tenant: 'shop' } },
      payload: {
        url: { type_url: 'type.googleapis.com/google.protobuf.StringValue', value: 'CgIvYQ==' },
      },
    },
    {
      id: 'locked',
      state: 'locked',
      due_at_ms: lockEndMs,
      score: lockEndMs,
      breakpoint: 'page-9',
      ...acked,
    },
  ]);
  expect(await get('1234567890123456789', 'plain')).toMatchObject({ score: 1_798_172_725_423 });
  expect((await call('get-queue', { queue: SHOP })).configuration.max_elements).toBe(1000);
}

onEachStack((open) => {
  test('the exported sample comes in whole, and a second run undoes no newer work', async () => {
    const service = await importer(open);
    const { runImport, call, get, pullOne, ack } = service;
    expect(await runImport(...FILES, '--dry-run')).toMatchObject({ code: 0, ...ALL_IN });
    expect(await call('count')).toEqual({ count: 0 });
    expect(await runImport(...FILES)).toMatchObject({ code: 0, err: '', ...ALL_IN });
    await expectSample(service);
    await service.loseCache();
    await service.run('recovery');
    await expectSample(service);

    await ack(await pullOne({ queue: SHOP }), { remove_message: true });
    await ack(await pullOne({ queue: SHOP }), { breakpoint: 'newer' });
    await call('edit-queue', { queue: SHOP, configuration: { max_elements: 50 } });
    expect(await runImport(...FILES)).toMatchObject({ code: 0, messages: 0, done_before: 8 });
    expect(await get('nack-locked', SHOP)).toBeNull();
    expect(await runImport(...FILES, '--restart')).toMatchObject({
      messages: 1,
      limits: 0,
      existing: 7,
    });
    expect((await get('nacked', SHOP)).breakpoint).toBe('newer');
  });
});

test('a run that fails on the way goes on from there', async () => {
  const { importText, context, call, count } = await importer();
  const text = Array.from({ length: 2500 }, (_, n) => `{"queue":"q","id":"${n}"}`).join('\n');
  const put = context.storage.put.bind(context.storage);
  context.storage.put = (some) =>
    some[0].id === '0' ? put(some) : Promise.reject(new Error('broken'));
  expect(await importText(text)).toMatchObject({ code: 1, messages: 1000 });
  context.storage.put = put;
  await call('remove', { queue: 'q', ids: ['7'] });
  expect(await importText(text)).toMatchObject({ code: 0, messages: 1500, done_before: 1000 });
  expect(await count()).toBe(2499);
});

const pretty = LINES.map((line) => JSON.stringify(JSON.parse(line), null, '\t'));
const relaxed = LINES.map((line) => BSON.EJSON.stringify(BSON.EJSON.parse(line)));
test.each([
  ['relaxed', relaxed.join('\n')],
  ['as an array', `[${LINES}]`],
  ['pretty', pretty.join('\n')],
  ['with blank lines and CR', `\r${LINES.join('\r\r')}`],
  ['by PowerShell', Buffer.from(`\ufeff${LINES.join('\r\n')}\r\n`, 'utf16le')],
])('an export saved %s gives the same messages', async (_, contents) => {
  const service = await importer();
  await service.importText(LIMIT_LINES[0]);
  expect(await service.importText(contents)).toMatchObject({ code: 0, messages: 7 });
  await expectSample(service);
});

test('each document that cannot be taken is named, by every run, and the others go in', async () => {
  const { importText } = await importer();
  const lines = [
    '{"queue":"q","id":"good\u2028"}',
    '{"queue":"q","id":"cut","string_payload":"secret',
    '{"queue":"q"}',
    '{"queue":"q","id":"\\u001b[2J"}',
    `{"queue":"q","id":"large","description":"${'secret'.repeat(50_000)}"}`,
    '{"queue":"q","id":"odd","payload":{"secret":"secret"}}',
    '{"queue":"q","id":"old","expiry_date":{"$date":"2020-01-01T00:00:00Z"}}',
    '{"queue":"q","id":"last"}',
  ];
  const first = await importText(lines.join('\n'));
  expect(first).toMatchObject({ code: 1, messages: 2, expired: 1, rejected: 5 });
  expect(first.err.split('\n')).toEqual([
    'deckard: export line 2: it is not valid extended JSON',
    'deckard: export line 3: it has no id',
    'deckard: export line 4 (queue q, id \\u001b[2J): id must not hold control characters',
    'deckard: export line 5 (queue q, id large): it is over the limit of 262,144 bytes for one message as JSON',
    'deckard: export line 6 (queue q, id odd): payload is not as Deckard stores it',
    'deckard: 5 documents could not be taken',
    '',
  ]);
  expect(await importText(lines.join('\n'))).toMatchObject({
    code: 1,
    rejected: 5,
    done_before: 2,
  });
});

test("a newer export fails rather than leave a rehearsal's copy unnoticed", async () => {
  const { importText } = await importer();
  await importText('{"queue":"q","id":"a","breakpoint":"1"}');
  expect(await importText('{"queue":"q","id":"a","breakpoint":"2"}')).toMatchObject(EARLIER_COPY);
});

test('a URI that is wrong is not quoted', async () => {
  const { runImport } = await importer();
  for (const uri of [
    'mongodb://user:se@cret@127.0.0.1',
    'mongo://user:secret@127.0.0.1',
    'user:secret@127.0.0.1',
  ])
    expect(await runImport(uri)).toMatchObject({
      code: 1,
      err: expect.stringMatching(/^(?!.*cret).*URI/s),
    });
});

describe.runIf(servers.mongodb)("from Deckard's database", () => {
  async function deckardsDatabase() {
    const db = closing(new MongoClient(servers.mongodb)).db(uniqueName());
    const documentsOf = (lines) => lines.map((line) => BSON.EJSON.parse(line, { relaxed: false }));
    await db.collection('queue').insertMany(documentsOf(LINES));
    await db.collection('queue_configuration').insertMany(documentsOf(LIMIT_LINES));
    const hashes = async (collections?) =>
      (await db.command({ dbHash: 1, ...(collections && { collections }) })).md5;
    return { db, hashes, uri: `${new URL(`/${db.databaseName}`, servers.mongodb)}` };
  }

  onEachStack((open) => {
    test('the sample comes in whole, the source stays as it was, and a later run takes what is new', async () => {
      const [service, { db, uri, hashes }] = [await importer(open), await deckardsDatabase()];
      const before = await hashes();
      expect(await service.runImport(uri)).toMatchObject({ code: 0, ...ALL_IN });
      await expectSample(service);
      expect(await hashes()).toBe(before);
      await db
        .collection('queue')
        .insertOne({ _id: new BSON.ObjectId('f'.repeat(24)), queue: 'q', id: 'new' });
      expect(await service.runImport(uri)).toMatchObject({ code: 0, messages: 1, done_before: 8 });
    });
  });

  test('our engine may share that database, and neither reads nor changes its collections', async () => {
    const { db, uri, hashes } = await deckardsDatabase();
    const theirs = ['queue', 'queue_configuration'];
    const before = await hashes(theirs);
    const storage = { open: () => openMongo(servers.mongodb, { database: db.databaseName }) };
    const service = await importer(() => openService(CACHE.memory, storage));
    expect(await service.call('count')).toEqual({ count: 0 });
    await service.runImport(uri);
    await expectSample(service);
    await service.call('purge', { queue: SHOP });
    await service.keepHouse();
    expect(await hashes(theirs)).toBe(before);
  });

  test('a rejected document is taken once it is corrected, and only once', async () => {
    const [{ runImport, call }, { db, uri }] = [await importer(), await deckardsDatabase()];
    const describeAs = (description) =>
      db.collection('queue').updateOne({ id: 'nacked' }, { $set: { description } });
    await describeAs(5);
    for (const messages of [6, 0])
      expect(await runImport(uri)).toMatchObject({ code: 1, messages, rejected: 1 });
    await describeAs('text');
    expect(await runImport(uri)).toMatchObject({ code: 0, messages: 1, done_before: 7 });
    await call('purge', { queue: SHOP });
    expect(await runImport(uri)).toMatchObject({
      messages: 0,
      err: expect.stringContaining('--restart'),
    });
  });

  test.each([
    ['changed', (queue) => queue.updateOne({ id: 'acked' }, { $set: { breakpoint: 'later' } })],
    ['removed', (queue) => queue.deleteOne({ id: 'acked' })],
  ])('a run fails if Deckard has %s a message since a rehearsal', async (_, work) => {
    const [{ runImport, call }, { db, uri }] = [await importer(), await deckardsDatabase()];
    await runImport(uri);
    await work(db.collection('queue'));
    expect(await runImport(uri)).toMatchObject(EARLIER_COPY);
    for (const queue of [SHOP, 'plain']) await call('purge', { queue });
    for (const more of [['--restart'], []]) expect((await runImport(uri, ...more)).code).toBe(0);
  });

  test('a database without the collection is an error', async () => {
    const [{ runImport }, { uri }] = [await importer(), await deckardsDatabase()];
    expect(await runImport(uri, '--database', 'other')).toMatchObject({
      code: 1,
      err: expect.stringContaining('the database other has no collection queue'),
    });
    expect((await runImport(uri, '--configuration-collection', 'typo')).err).toContain(
      'no collection typo',
    );
  });
});
