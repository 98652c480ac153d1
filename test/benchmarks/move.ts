/** An import from Deckard's MongoDB, and then its clients' way of working over gRPC: npm run bench:move */
import assert from 'node:assert/strict';
import { promisify } from 'node:util';
import { credentials, makeGenericClientConstructor } from '@grpc/grpc-js';
import { MongoClient } from 'mongodb';
import { SERVICE } from '#grpc/definitions';
import { Process } from '../support/processes.ts';
import { measureCommand } from './command.ts';
import { BATCH, idOf, inBatches, PAYLOAD, startStack } from './stack.ts';

const DELIVERIES = 50_000;

const stack = await startStack();
const source = new MongoClient(stack.mongo.uri);
const sidecar = new Process(
  [process.execPath, 'dist/cli/index.mjs', 'grpc', '--port', '0', '--url', stack.url],
  /gRPC on (\S+)/,
);

async function importOf(count: number) {
  const queue = `q${count}`;
  const collection = source.db('deckard').collection(queue);
  await inBatches(count, (numbers) =>
    collection.insertMany(
      numbers.map((n) => ({
        queue,
        id: idOf(n),
        score: n,
        string_payload: PAYLOAD.text,
        last_usage: new Date(),
      })),
    ),
  );
  const cost = await measureCommand([
    'import',
    stack.mongo.uri,
    '--collection',
    queue,
    '--url',
    stack.url,
  ]);
  return { ...(await stack.deckard.count({ queue })), ...cost };
}

async function deliveriesASecond(queue: string) {
  const Stub = makeGenericClientConstructor(SERVICE, 'Deckard');
  const stub = new Stub((await sidecar.start())[1], credentials.createInsecure());
  const [pull, ack] = [stub.Pull, stub.Ack].map((method) => promisify(method.bind(stub)));
  const startMs = performance.now();
  await inBatches(DELIVERIES, async () => {
    const { messages } = await pull({ queue, amount: BATCH });
    const replies = await Promise.all(messages.map(({ id }) => ack({ queue, id })));
    assert.equal(replies.filter(({ success }) => success).length, BATCH);
  });
  stub.close();
  return Math.round((1000 * DELIVERIES) / (performance.now() - startMs));
}

try {
  console.table([await importOf(100_000), await importOf(1_000_000)]);
  console.log(`${await deliveriesASecond('q100000')} pulled and acked a second over gRPC`);
} finally {
  await Promise.all([sidecar.stop(), source.close()]);
  await stack.remove();
}
