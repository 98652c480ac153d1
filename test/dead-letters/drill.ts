/**
 * The morning after an outage, over HTTP: a quarter of the dead letters are redriven, and the rest
 * archived by a reader that is killed on the way.
 */

import { execFile, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DynamoDBClient, paginateScan } from '@aws-sdk/client-dynamodb';
import { MongoClient } from 'mongodb';
import { Deckard } from '#client';
import { sumOf } from '#core';
import { closeContext, openContext, readServerSettings } from '#runtime';
import { startServer } from '#server';
import { dynamoSettings, mongoSettings, redisSettings } from '../support/local-server.ts';
import { waitFor } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { recordingLog } from '../support/recording-log.ts';

const BATCH = 1000;
const PATIENCE_MS = 600_000;
const LOG = { queuePrefix: 'sites' };

/** For each storage: its settings, and how to count all that it holds without asking the service. */
const STORAGES = {
  memory: {
    settings: () => ({ DECKARD_STORAGE_TYPE: 'memory' }),
    count: (_uri, _name, { tables: { slots, ledgers } }) =>
      [...slots.after(''), ...ledgers.after('')].length,
  },
  mongodb: {
    settings: mongoSettings,
    async count(uri, name) {
      const client = new MongoClient(uri);
      const collections = await client.db(name).collections();
      const counts = await Promise.all(collections.map((each) => each.countDocuments()));
      await client.close();
      return sumOf(counts, Number);
    },
  },
  dynalite: {
    settings: dynamoSettings,
    async count(endpoint, TableName) {
      const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
      const client = new DynamoDBClient({ endpoint, region: 'us-east-1', credentials });
      let count = 0;
      for await (const page of paginateScan({ client }, { TableName, Select: 'COUNT' }))
        count += page.Count;
      client.destroy();
      return count;
    },
  },
};

export const STORAGE_NAMES = Object.keys(STORAGES);

export async function drill(storage: string, uris: Record<string, string>, total: number) {
  const name = `drill${process.pid}${storage}`;
  const settings = readServerSettings({
    DECKARD_HTTP_PORT: '0',
    ...(storage !== 'memory' && redisSettings(uris.redis, name)),
    ...STORAGES[storage].settings(uris[storage], name),
  });
  const context = { ...(await openContext(settings)), log: recordingLog([]) };
  const server = await startServer(context, settings);
  const deckard = new Deckard({ url: server.url });
  const folder = mkdtempSync(join(tmpdir(), 'deckard-'));
  const countItems = () => STORAGES[storage].count(uris[storage], name, context.storage);
  const seconds = {};
  async function timed(step: string, work) {
    const startMs = performance.now();
    const result = await work();
    seconds[step] = Math.round((performance.now() - startMs) / 100) / 10;
    return result;
  }

  try {
    await timed('fail', () => fail(deckard, total));
    const itemsBefore = await countItems();
    const redriven = await timed('redrive', () => redrive(deckard));
    const archived = await timed('archive', () =>
      archive(server.url, join(folder, 'dead.jsonl'), total),
    );
    const stats = await waitFor(
      'the log to empty',
      async () => {
        const latest = await deckard.call('dlq/stats', LOG);
        return latest.segments === 0 && latest;
      },
      PATIENCE_MS,
    );
    const seen = new Set([...redriven, ...archived]).size;
    const repeats = redriven.length + archived.length - seen;
    return {
      itemsBefore,
      redriven: redriven.length,
      seen,
      repeats,
      itemsAfter: await countItems(),
      stats,
      seconds,
    };
  } finally {
    await server.stop();
    await closeContext(context);
    rmSync(folder, { recursive: true });
  }
}

/** Pulls up to a batch from the prefix's queue, and settles each as told. Returns their ids. */
async function work(deckard: Deckard, call: string, how) {
  const { messages } = await deckard.call('pull', { queue: 'sites', amount: BATCH });
  const settles = messages.map(({ queue, id, receipt }) => ({ queue, id, receipt, ...how(id) }));
  await deckard.call(call, { messages: settles });
  return messages.map(({ id }) => id);
}

async function fail(deckard: Deckard, total: number) {
  await deckard.call('edit-queue', { ...LOG, configuration: { maxAttempts: 1 } });
  for (let first = 0; first < total; first += BATCH) {
    const messages = Array.from({ length: BATCH }, (_, n) => ({
      queue: 'sites',
      id: String(first + n),
      // One in a hundred is large enough for DynamoDB to keep its content apart.
      stringPayload: 'x'.repeat(n % 100 === 1 ? 5000 : 100),
    }));
    await deckard.call('add', { messages });
    await work(deckard, 'nack-batch', (id) => ({ reason: id % 4 === 0 ? 'HTTP 503' : 'bad page' }));
  }
  // A nack that runs out of time leaves the rest of its moves to the housekeeper.
  const areAllInLog = async () => (await deckard.call('dlq/stats', LOG)).entries === total;
  await waitFor('every dead letter', areAllInLog, PATIENCE_MS);
}

async function redrive(deckard: Deckard) {
  const ids = [];
  for (let page = { next: 0, done: false }; !page.done; ) {
    page = await deckard.call('dlq/redrive', {
      ...LOG,
      reasonContains: '503',
      after: page.next,
      amount: BATCH,
    });
    ids.push(...(await work(deckard, 'ack-batch', () => ({ removeMessage: true }))));
  }
  return ids;
}

async function archive(url: string, path: string, total: number) {
  const consume = [
    'dlq',
    'consume',
    LOG.queuePrefix,
    '--output',
    path,
    '--clean-consumed',
    '--wait',
    '--lease',
    '15s',
  ];
  const args = ['--import', 'tsx', 'packages/cli/main.ts', ...consume];
  const options = { cwd: ROOT, env: { ...process.env, DECKARD_URL: url } };
  const first = spawn(process.execPath, [...args, '--follow'], { ...options, stdio: 'ignore' });
  // An entry's line is about 600 bytes, so this is near the middle.
  await waitFor(
    'some entries',
    () => existsSync(path) && statSync(path).size > total * 200,
    PATIENCE_MS,
  ).finally(() => first.kill('SIGKILL'));
  await promisify(execFile)(process.execPath, args, options);
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line).message.id);
}
