/** The template of `cache=elasticache-public`, run against an endpoint that verifies each login. */
import { Stack } from 'aws-cdk-lib';
import { beforeAll, describe, expect, test } from 'vitest';
import { addQueueStack } from '../../infra/stack.ts';
import { removing } from '../support/engines.ts';
import { claimOf, START_MS } from '../support/service.ts';
import { deploy } from './cloud/deploy.ts';
import { startPublicCache } from './cloud/public-cache.ts';
import { canRun, TOKENS } from './deployed.ts';
import { synthesize } from './synthesize.ts';
import { remoteWorker } from './woken.ts';

const SECRETS = { 'deckard/tokens': JSON.stringify({ tokens: TOKENS }) };

describe.skipIf(!canRun)('a public ElastiCache', () => {
  let synthesized: ReturnType<typeof synthesize>;
  beforeAll(() => {
    synthesized = synthesize(
      { cache: 'elasticache-public', auth: 'tokens', debug: true },
      (app) => {
        const queue = addQueueStack(app);
        const environment = {
          DECKARD_TOKEN: 'secret-Consumer',
          HANDLER_URL: 'data:,{"verdict":"done"}',
        };
        queue.addWorker(remoteWorker(Stack.of(queue), 'Worker', environment), {
          queuePrefix: 'sync',
        });
      },
    );
  });

  async function start({ change = (text: string) => text, trustsCertificate = true } = {}) {
    let nowMs = START_MS;
    const now = () => nowMs;
    const cache = removing(await startPublicCache(() => cloud.stack, now));
    const template = JSON.parse(change(JSON.stringify(cache.placeIn(synthesized.template))));
    const trust = trustsCertificate ? { NODE_EXTRA_CA_CERTS: cache.certificate } : {};
    const cloud = removing(await deploy({ ...synthesized, template }, SECRETS, now, trust));
    const call = (name: string, request = {}) =>
      fetch(`${cloud.url}/v1/${name}`, {
        method: 'POST',
        headers: { authorization: 'Bearer secret-Admin' },
        body: JSON.stringify(request),
      }).then((response) => response.json());
    return {
      cloud,
      call,
      advance: (ms: number) => (nowMs += ms),
      distinct: (field: string) => [...new Set(cache.logins.map((login) => login[field]))],
    };
  }

  test('takes a message through, and every task logs in with its own role', async () => {
    const { cloud, call, distinct } = await start();
    await call('add', { messages: [{ queue: 'q', id: 'a' }] });
    const [message] = (await call('pull', { queue: 'q' })).messages;
    expect(await call('ack', claimOf(message))).toMatchObject({ success: true });
    await cloud.fireSchedules();
    expect(distinct('verdict')).toEqual(['accepted']);
  });

  test('wakes a worker for the queues of its prefix, on a cluster', async () => {
    const { cloud, call } = await start();
    await call('add', { messages: ['a', 'b', 'c'].map((id) => ({ queue: `sync::${id}`, id })) });
    await expect.poll(() => call('count')).toEqual({ count: 0 });
    expect(cloud.mappings[0].invocations).toBeGreaterThan(0);
    expect([cloud.denied, cloud.mappings[0].errors]).toEqual([[], []]);
  });

  test('under steady traffic, each copy of a function signs anew every ten minutes', async () => {
    const { call, advance, distinct } = await start();
    for (let second = 0; second < 25 * 60; second += 10) {
      expect(await call('count', { queue: 'q' })).toEqual({ count: 0 });
      advance(10_000);
    }
    expect(distinct('verdict')).toEqual(['accepted']);
    expect(distinct('password')).toHaveLength(2 * 3);
  });

  test.each([
    {
      fault: 'a role without the right',
      change: (text) => text.replaceAll('elasticache:Connect', 'elasticache:DescribeUsers'),
      verdicts: ['denied'],
      cause: /WRONGPASS/,
    },
    {
      fault: "a signature for another cache's name",
      change: (text) => text.replaceAll('IAM_CACHE_NAME":"', 'IAM_CACHE_NAME":"other-'),
      verdicts: ['wrongly signed'],
      cause: /WRONGPASS/,
    },
    {
      fault: 'an unknown certificate',
      trustsCertificate: false,
      verdicts: [],
      // The cluster client does not pass on why a handshake failed.
      cause: /Connection is closed/,
    },
  ])('$fault is an outage, whose cause is logged without the password', async (each) => {
    const { cloud, call, distinct } = await start(each);
    expect(await call('count', { queue: 'q' })).toMatchObject({ error: { code: 'unavailable' } });
    expect(distinct('verdict')).toEqual(each.verdicts);
    await expect.poll(() => cloud.logs.join('')).toMatch('detail');
    expect(/detail.*/.exec(cloud.logs.join(''))[0]).toMatch(each.cause);
    expect(cloud.logs.join('')).not.toContain('X-Amz-Signature');
  });
});
