/** What only DynamoDB does. A proxy injects the faults that no local engine produces. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { UnavailableError, UnreadableRecord } from '#core';
import { messageKey } from '#storage/dynamodb/keys';
import { Table } from '#storage/dynamodb/table';
import { forwardToDynamo } from '../support/dynamo-meter.ts';
import { closing, openDynamo, servers, uniqueName } from '../support/engines.ts';
import { failNext, justAfter } from '../support/faults.ts';
import { additionOf, NOW, recordOf } from '../support/records.ts';
import { sdkSigner } from '../support/sdk-signer.ts';

const key = { queue: 'q', id: 'a' };
const large = (letter: string) => ({ payload: JSON.stringify({ text: letter.repeat(5000) }) });
const fault = (name: string, status = 400, message = 'It failed') => [
  status,
  JSON.stringify({ __type: `com.amazonaws.dynamodb.v20120810#${name}`, message }),
];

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

/** `answer` gets each request's input, and a way to let one through to dynalite. */
async function behindProxy(answer, options = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    requests.push({ path: request.url, headers: request.headers, body });
    const through = (input) => forwardToDynamo(servers.dynalite, request, JSON.stringify(input));
    const [status, reply] = await answer(JSON.parse(body), through);
    response.writeHead(status).end(reply);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return { storage: openDynamo(url, options), requests, url };
}

const after =
  (...faults) =>
  (input, through) =>
    faults.shift() ?? through(input);

describe('under throttling', () => {
  test('a write is tried again, and applied once', async () => {
    const { name } = await holding([additionOf('a')]);
    const faults = [fault('ThrottlingException'), fault('ProvisionedThroughputExceededException')];
    const { storage } = await behindProxy(after(...faults), { table: name });
    expect(await storage.put([additionOf('a')])).toMatchObject([{ record: { revision: 2 } }]);
  });

  test('unprocessed keys are asked for again', async () => {
    const records = [...'abcd'].map((id) => recordOf(id));
    const { name } = await holding(records.map(({ id }) => additionOf(id)));
    async function oneAtATime({ RequestItems }, through) {
      const [first, ...rest] = RequestItems[name].Keys;
      const [status, reply] = await through({ RequestItems: { [name]: { Keys: [first] } } });
      const UnprocessedKeys = rest.length ? { [name]: { Keys: rest } } : {};
      return [status, JSON.stringify({ ...JSON.parse(reply), UnprocessedKeys })];
    }
    const { storage, requests } = await behindProxy(oneAtATime, { table: name });
    expect(await storage.readRecords(records)).toEqual(records);
    expect(requests.map(({ body }) => JSON.parse(body).RequestItems[name].ConsistentRead)).toEqual(
      Array(4).fill(true),
    );
  });

  test('keys that stay unprocessed are an outage, not missing messages', async () => {
    const { storage } = await behindProxy(
      ({ RequestItems }) =>
        RequestItems
          ? [200, JSON.stringify({ UnprocessedKeys: RequestItems })]
          : fault('RequestLimitExceeded'),
      { timeoutMs: 100 },
    );
    await expect(storage.readRecords([key])).rejects.toThrow(UnavailableError);
    await expect(storage.put([additionOf('a')])).rejects.toThrow(UnavailableError);
  });
});

test.each([
  [fault('InternalServerError', 500)],
  [[502, '<html>Bad Gateway</html>']],
  [[200, '{"Items": [']],
])('after %j a read is tried again, and a write is not', async (failure) => {
  const { name } = await holding([additionOf('a')]);
  const { storage, requests } = await behindProxy(after(failure, undefined, failure), {
    table: name,
  });
  const { records } = await storage.scan({ cursor: null, limit: 9, orphansBeforeMs: 0 });
  expect(records).toHaveLength(1);
  await expect(storage.put([additionOf('a')])).rejects.toThrow(UnavailableError);
  expect(requests).toHaveLength(3);
});

describe('a request', () => {
  const credentials = { accessKeyId: 'AKID', secretAccessKey: 'secret', sessionToken: 'token' };
  const read = (table) => table.get([{ pk: 'é 😀 "+/', sk: 's' }]);

  test("goes where the SDK's settings say, signed as the SDK would sign it", async () => {
    const { requests, url } = await behindProxy(() => [200, '{}']);
    vi.stubEnv('AWS_ENDPOINT_URL_DYNAMODB', `${url}/base`);
    vi.stubEnv('AWS_REGION', 'eu-west-3');
    onTestFinished(() => void vi.unstubAllEnvs());
    await read(closing(new Table({ table: 't', client: { credentials } })));

    const [{ path, headers, body }] = requests;
    const { authorization, connection: _, ...signed } = headers;
    const signingDate = new Date(
      headers['x-amz-date'].replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'),
    );
    const expected = await sdkSigner({
      credentials,
      region: 'eu-west-3',
      service: 'dynamodb',
    }).sign({ method: 'POST', path, headers: signed, body }, { signingDate });
    expect(path).toMatch(/^\/base/);
    expect(authorization).toBe(expected.headers.authorization);
  });

  test('that is refused gives the cause, without the token that DynamoDB quotes', async () => {
    const why = 'The signature does not match.\n\nIt should have been\nx-amz-security-token:token';
    const { storage } = await behindProxy(() => fault('InvalidSignatureException', 400, why));
    await expect(storage.readRecords([key])).rejects.toMatchObject({
      detail: 'InvalidSignatureException: The signature does not match.',
    });
  });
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
