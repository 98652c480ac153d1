/** Takes one message through a running queue, and leaves nothing behind. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { AwsV4Signer } from 'aws4fetch';
import type { CallName, Reply, Request } from '#contract';

const USAGE = `npm run smoke -- URL [--wake QUEUE [--wait SECONDS]] [--cert FILE --key FILE]

Sends DECKARD_TOKEN if that is set, and otherwise signs with your AWS credentials. The caller needs
the admin right. Behind a custom domain, set AWS_REGION. --cert and --key are for mutual TLS.

--wake also adds a message to a queue that has a woken worker, and waits for that worker to take it,
by default for 20 seconds. The worker's handler sees the message, whose id starts with "smoke-".`;

const TIMEOUT_MS = 35_000;
const POLL_MS = 100;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    wake: { type: 'string' },
    wait: { type: 'string', default: '20' },
    cert: { type: 'string' },
    key: { type: 'string' },
    help: { type: 'boolean' },
  },
});
const base = (positionals[0] ?? process.env.DECKARD_URL ?? '').replace(/\/+$/, '');
const waitMs = Number(values.wait) * 1000;

type Headers = Record<string, string>;

async function send(
  path: string,
  body?: string,
  headers: Headers = {},
): Promise<{ status: number; text: string }> {
  const sent = (base.startsWith('https:') ? httpsRequest : httpRequest)(base + path, {
    method: body === undefined ? 'GET' : 'POST',
    headers,
    cert: values.cert && readFileSync(values.cert),
    key: values.key && readFileSync(values.key),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const [response] = (await once(sent.end(body), 'response')) as [IncomingMessage];
  return { status: response.statusCode ?? 0, text: await text(response) };
}

const findCredentials = defaultProvider();

async function credentialsFor(path: string, body: string): Promise<Headers> {
  const token = process.env.DECKARD_TOKEN;
  if (token) return { authorization: `Bearer ${token}` };
  const region = /\.execute-api\.([\w-]+)\./.exec(base)?.[1] ?? process.env.AWS_REGION;
  const signing = { url: base + path, method: 'POST', body, service: 'execute-api', region };
  const { headers } = await new AwsV4Signer({ ...signing, ...(await findCredentials()) }).sign();
  return Object.fromEntries(headers);
}

async function call<Name extends CallName>(
  name: Name,
  request: Request<Name>,
): Promise<Reply<Name>> {
  const [path, body] = [`/v1/${name}`, JSON.stringify(request)];
  const { status, text } = await send(path, body, await credentialsFor(path, body));
  if (status !== 200) throw new Error(`${name} answered ${status}: ${text}`);
  return JSON.parse(text);
}

function check(what: string, holds: unknown, otherwise = ''): void {
  if (!holds) throw new Error(`Not so: ${what}. ${otherwise}`);
  console.log(`ok  ${what}`);
}

/** Whatever the handler's verdict, a message that it took is leased, counted or gone. */
async function checkWake(queue: string): Promise<void> {
  const key = { queue, id: `smoke-${randomUUID()}` };
  async function isTaken(): Promise<boolean> {
    const { message } = await call('get-by-id', key);
    return !message || message.attempt + message.diagnostics.acks + message.diagnostics.nacks > 0;
  }

  const startMs = Date.now();
  await call('add', { messages: [{ ...key, ttl_minutes: 10 }] });
  let wasTaken = await isTaken();
  while (!wasTaken && Date.now() - startMs < waitMs) {
    await sleep(POLL_MS);
    wasTaken = await isTaken();
  }
  const tookMs = Date.now() - startMs;
  await call('remove', { queue, ids: [key.id] });
  check(
    `a worker is woken, within ${wasTaken ? tookMs : waitMs} ms`,
    wasTaken,
    `Does addWorker cover ${queue}, and is that free of pauses and limits? See the logs of the worker and of the add function.`,
  );
}

async function smoke(): Promise<void> {
  const health = await send('/health');
  check(
    'cache and storage are up',
    health.status === 200,
    `/health answered ${health.status}: ${health.text}`,
  );
  const { status } = await send('/v1/count', '{}');
  check(
    'a caller without credentials is refused',
    status === 401 || status === 403,
    `It got ${status}.`,
  );

  const key = { queue: `smoke::${randomUUID()}`, id: 'a' };
  const pull = async (): Promise<Reply<'pull'>['messages'][number] | undefined> =>
    (await call('pull', { queue: key.queue })).messages[0];
  // The TTL clears up after a run that fails halfway.
  const added = await call('add', { messages: [{ ...key, payload: { n: 1 }, ttl_minutes: 10 }] });
  check('a message is added', added.created_count === 1);
  const first = await pull();
  check('it is delivered, once', first?.payload.n === 1 && !(await pull()));
  await call('nack', { ...key, receipt: first?.receipt ?? '', breakpoint: 'halfway' });
  const second = await pull();
  check('after a nack it comes back with its breakpoint', second?.breakpoint === 'halfway');
  await call('ack', { ...key, receipt: second?.receipt ?? '', remove_message: true });
  check('an ack removes it', !(await call('get-by-id', key)).found);
  if (values.wake !== undefined) await checkWake(values.wake);
  console.log('The queue works.');
}

if (values.help || !(waitMs > 0) || !/^https?:\/\//.test(base)) {
  console.log(USAGE);
  process.exitCode = values.help ? 0 : 2;
} else {
  await smoke().catch((error: Error) => {
    console.error(error.message || error.name);
    process.exitCode = 1;
  });
}
