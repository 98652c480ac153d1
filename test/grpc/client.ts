/** A gRPC client as Deckard's users have, and a front for it to call. */
import { join } from 'node:path';
import { credentials, loadPackageDefinition, Metadata } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { onTestFinished } from 'vitest';
import { Deckard } from '#client';
import { startGrpcFront } from '#grpc/front';
import { readGrpcSettings } from '#runtime';
import { ROOT } from '../support/programs.ts';
import { openService } from '../support/service.ts';

const { Deckard: Stub } = loadPackageDefinition(
  loadSync(join(ROOT, 'packages/grpc/deckard.proto'), {
    keepCase: true,
    longs: Number,
    defaults: true,
  }),
).blipai.deckard;

export function connect(address: string, channel = credentials.createInsecure()) {
  const stub = new Stub(address, channel, { 'grpc.use_local_subchannel_pool': 1 });
  onTestFinished(() => stub.close());
  const rpc = (method: string, request = {}, headers = {}) =>
    new Promise((resolve, reject) => {
      const metadata = Metadata.fromHttp2Headers(headers);
      stub[method](request, metadata, (error, reply) => (error ? reject(error) : resolve(reply)));
    });
  return { stub, rpc };
}

/** `network.before` may hold back a request from the front to the service, or answer it. */
export async function openFront(open = openService, environment = {}) {
  const service = await open();
  const [sent, warnings] = [[], []];
  const network = { before: async (_name: string) => undefined };
  async function fetch(url: string, { body }) {
    const name = url.split('/v1/')[1];
    sent.push({ name, ...JSON.parse(body) });
    const answer = await network.before(name);
    if (answer) return answer;
    const result = await service.post(name, body);
    return new Response(result.body, { status: result.status });
  }
  const front = await startGrpcFront(
    new Deckard({ fetch, retries: 0 }),
    readGrpcSettings({ DECKARD_GRPC_PORT: '0', ...environment }),
    (text) => warnings.push(text),
  );
  onTestFinished(front.stop);
  return { ...service, ...connect(front.address), front, sent, warnings, network };
}

/** Takes and gives the scenarios' JSON. */
export const postingOver = (rpc) => async (call: string, request) => {
  const method = call.replace(/(?:^|-)(.)/g, (_, initial) => initial.toUpperCase());
  const { remove_message, ...rest } = request;
  try {
    const reply = await rpc(method, { ...rest, removeMessage: remove_message });
    const text = JSON.stringify(reply, (_, value) =>
      value?.type === 'Buffer' ? Buffer.from(value.data).toString('base64') : value,
    );
    return {
      status: 200,
      reply: JSON.parse(text.replace(/(cache|storage)Removed/g, '$1_removed')),
    };
  } catch (error) {
    return { status: error.code === 3 ? 400 : error.message };
  }
};
