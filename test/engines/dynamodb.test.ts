/** What only DynamoDB does. The mock injects the faults that no local engine produces. */
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import {
  BatchGetCommand,
  DynamoDBDocumentClient,
  ScanCommand,
  UpdateCommand,
} from '@aws-sdk/lib-dynamodb';
import { mockClient } from 'aws-sdk-client-mock';
import { describe, expect, onTestFinished, test } from 'vitest';
import { UnavailableError, UnreadableRecord } from '#core';
import { messageKey } from '#storage/dynamodb/keys';
import { Table } from '#storage/dynamodb/table';
import { closing, openDynamo, servers, uniqueName } from '../support/engines.ts';
import { failNext, justAfter } from '../support/faults.ts';
import { additionOf, NOW, recordOf } from '../support/records.ts';

const key = { queue: 'q', id: 'a' };
const large = (letter: string) => ({ payload: JSON.stringify({ text: letter.repeat(5000) }) });
const fault = (name: string, $fault = 'client') => Object.assign(new Error(name), { name, $fault });

async function holding(additions, options = {}) {
  const name = uniqueName();
  const client = { endpoint: servers.dynalite };
  const storage = openDynamo(client.endpoint, { table: name, ...options });
  await storage.ping();
  await storage.put(additions);
  const table = closing(new Table({ table: name, client }));
  const kinds = async () =>
    (await table.scan(undefined, 100)).items.map(({ sk }) => sk.split('#')[0]).sort();
  return { storage, table, kinds, name };
}

/** Returns the mock, and a way to let a command through to dynalite. */
function intercept() {
  const real = DynamoDBDocumentClient.from(new DynamoDBClient({ endpoint: servers.dynalite }));
  const send = real.send.bind(real);
  const mock = mockClient(DynamoDBDocumentClient);
  onTestFinished(() => {
    mock.restore();
    real.destroy();
  });
  return { mock, through: (Command) => (input) => send(new Command(input)) };
}

describe('under throttling', () => {
  test('a write is tried again, and applied once', async () => {
    const { storage } = await holding([additionOf('a')]);
    const { mock, through } = intercept();
    mock
      .on(UpdateCommand)
      .rejectsOnce(fault('ThrottlingException'))
      .rejectsOnce(fault('ProvisionedThroughputExceededException'))
      .callsFake(through(UpdateCommand));
    expect(await storage.put([additionOf('a')])).toMatchObject([{ record: { revision: 2 } }]);
  });

  test('unprocessed keys are asked for again', async () => {
    const records = [...'abcd'].map((id) => recordOf(id));
    const { storage, name } = await holding(records.map(({ id }) => additionOf(id)));
    const { mock, through } = intercept();
    mock.on(BatchGetCommand).callsFake(async ({ RequestItems }) => {
      const [first, ...rest] = RequestItems[name].Keys;
      const reply = await through(BatchGetCommand)({ RequestItems: { [name]: { Keys: [first] } } });
      return { ...reply, UnprocessedKeys: rest.length ? { [name]: { Keys: rest } } : {} };
    });
    expect(await storage.readRecords(records)).toEqual(records);
    expect(mock.calls().map(({ args }) => args[0].input.RequestItems[name].ConsistentRead)).toEqual(
      Array(4).fill(true),
    );
  });

  test('keys that stay unprocessed are an outage, not missing messages', async () => {
    const storage = openDynamo(servers.dynalite, { timeoutMs: 100 });
    const { mock } = intercept();
    mock.on(BatchGetCommand).callsFake(({ RequestItems }) => ({ UnprocessedKeys: RequestItems }));
    mock.on(UpdateCommand).rejects(fault('RequestLimitExceeded'));
    await expect(storage.readRecords([key])).rejects.toThrow(UnavailableError);
    await expect(storage.put([additionOf('a')])).rejects.toThrow(UnavailableError);
  });
});

test('after a server error a read is tried again, and a write is not', async () => {
  const { storage } = await holding([additionOf('a')]);
  const { mock, through } = intercept();
  mock
    .on(ScanCommand)
    .rejectsOnce(fault('InternalServerError', 'server'))
    .callsFake(through(ScanCommand));
  mock.on(UpdateCommand).rejects(fault('InternalServerError', 'server'));
  expect((await storage.scan({ cursor: null, limit: 9, orphansBeforeMs: 0 })).records).toHaveLength(
    1,
  );
  await expect(storage.put([additionOf('a')])).rejects.toThrow(UnavailableError);
  expect(mock.commandCalls(UpdateCommand)).toHaveLength(1);
});

describe('content that lives apart', () => {
  test('goes when it is replaced, refused or deleted', async () => {
    const { storage, kinds } = await holding([additionOf('a', { content: large('x') })]);
    await storage.put([additionOf('a', { content: large('y'), expiresAtMs: NOW + 1 })]);
    await storage.put([additionOf('a', { content: large('z'), addedAtMs: NOW + 1 })]);
    expect(await kinds()).toEqual(['content', 'message']);
    await storage.deleteUnchanged([recordOf('a', { revision: 2 })]);
    expect(await kinds()).toEqual([]);
  });

  test('is read again when an add replaces it between the two reads', async () => {
    const { storage } = await holding([additionOf('a', { content: large('x') })]);
    justAfter(Table.prototype, 'get', () =>
      storage.put([additionOf('a', { content: large('y') })]),
    );
    expect(await storage.readMessages([key])).toMatchObject([{ revision: 2, content: large('y') }]);
  });

  test('is safe from the removal of an earlier namesake', async () => {
    const { storage, kinds } = await holding([additionOf('a', { content: large('x') })]);
    justAfter(Table.prototype, 'delete', () =>
      storage.put([additionOf('a', { generation: 'g2', content: large('y') })]),
    );
    await storage.delete([key]);
    expect(await storage.readMessages([key])).toMatchObject([{ content: large('y') }]);
    expect(await kinds()).toEqual(['content', 'message']);
  });

  test('is collected once old, if a crash left nothing pointing to it', async () => {
    const { storage, kinds } = await holding([additionOf('a', { content: large('x') })]);
    for (const id of ['a', 'never stored']) {
      failNext(Table.prototype, 'update');
      await expect(storage.put([additionOf(id, { content: large('y') })])).rejects.toThrow();
    }
    await storage.scan({ cursor: null, limit: 9, orphansBeforeMs: NOW });
    expect(await kinds()).toEqual(['content', 'content', 'content', 'message']);
    await storage.scan({ cursor: null, limit: 9, orphansBeforeMs: NOW + 1 });
    expect(await kinds()).toEqual(['content', 'message']);
    expect(await storage.readMessages([key])).toMatchObject([{ content: large('x') }]);
  });

  test('makes its message unreadable, and no other, if it is lost', async () => {
    const { storage, table } = await holding([
      additionOf('a', { content: large('x') }),
      additionOf('b'),
    ]);
    const { items } = await table.scan(undefined, 9);
    await table.delete(items.find(({ pk, sk }) => pk === messageKey(key).pk && sk !== 'message'));
    expect(await storage.readMessages([key, recordOf('b')])).toMatchObject([
      expect.any(UnreadableRecord),
      { id: 'b' },
    ]);
  });
});
