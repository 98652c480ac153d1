/** The local server, watched by a real Prometheus, OTLP receiver and OpenSearch. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, inject, test } from 'vitest';
import { busyDay } from '../support/busy-day.ts';
import { removing } from '../support/engines.ts';
import { startLocalServer } from '../support/local-server.ts';
import { startOpenSearch, startOtlpReceiver, startPrometheus } from '../support/observers.ts';
import { freePort } from '../support/processes.ts';
import { findPrometheus, ROOT } from '../support/programs.ts';
import { claimOf, numbered } from '../support/service.ts';

const withProgram = (name: string) => test.skipIf(!inject('programs').includes(name));
const dashboard = (name: string) => readFileSync(join(ROOT, 'infra/dashboards', name), 'utf8');

withProgram('prometheus')(
  "promtool accepts /metrics, and every Grafana panel's query returns data",
  async () => {
    const server = removing(
      await startLocalServer({ DECKARD_METRICS_HISTOGRAM_BUCKETS: '25, 0.5,5' }),
    );
    const prometheus = removing(await startPrometheus(new URL(server.url).host));
    await busyDay(server.call, sleep);

    const { panels } = JSON.parse(dashboard('grafana.json'));
    async function hasData({ expr }) {
      const query = expr.replace('$queue', '.*').replace('$__rate_interval', '1m');
      const reply = await fetch(`${prometheus.uri}/api/v1/query?${new URLSearchParams({ query })}`);
      return (await reply.json()).data.result.some(({ value }) => value[1] !== 'NaN');
    }
    async function emptyPanels() {
      await server.call('count');
      const found = await Promise.all(panels.map(({ targets }) => hasData(targets[0])));
      return panels.filter((_, index) => !found[index]).map(({ title }) => title);
    }
    await expect.poll(emptyPanels, { interval: 200 }).toEqual([]);

    const input = await (await fetch(`${server.url}/metrics`)).text();
    execFileSync(findPrometheus().promtool, ['check', 'metrics'], { input });
    const bounds = [...input.matchAll(/deckard_cache_latency_bucket\{op="lease",le="(.*)"/g)];
    expect(bounds.map(([, bound]) => bound)).toEqual(['0.5', '5', '25', '+Inf']);
  },
);

withProgram('otlp-proto')(
  "a request's spans join the caller's trace, and a stop flushes them",
  async () => {
    const receiver = removing(await startOtlpReceiver());
    const settings = { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.uri, OTEL_SERVICE_NAME: 'mine' };
    const server = removing(await startLocalServer(settings));
    const [trace, parent] = ['ab'.repeat(16), 'cd'.repeat(8)];
    const messages = [{ queue: 'q', id: 'a', string_payload: 'private' }];
    const reply = await server.post(
      'add',
      { messages },
      { traceparent: `00-${trace}-${parent}-01` },
    );
    await server.process.stop('SIGTERM');

    const named = (name: string) =>
      receiver.spans().find((span) => span.name === name && span.trace === trace);
    await expect
      .poll(() => named('request /v1/add'))
      .toMatchObject({
        parent,
        'service.name': 'mine',
        'deckard.queue': 'q',
        'deckard.status': 200,
        'deckard.request_id': reply.headers.get('x-request-id'),
      });
    const child = { parent: named('request /v1/add').id, 'deckard.queue': 'q' };
    expect(['storage.put', 'cache.index'].map(named)).toMatchObject([child, child]);
    expect(receiver.spans().map(({ name }) => name)).toContain('task ttl');
    expect(receiver.process.output).not.toContain('private');
  },
);

test('a collector and an audit store that are not there fail no request, and no stop', async () => {
  const nowhere = `http://127.0.0.1:${await freePort()}`;
  const settings = {
    OTEL_EXPORTER_OTLP_ENDPOINT: nowhere,
    DECKARD_AUDIT_ENABLED: 'true',
    DECKARD_ELASTIC_ADDRESS: nowhere,
    DECKARD_ELASTIC_USER: 'u',
    DECKARD_ELASTIC_PASSWORD: 'private',
  };
  const server = removing(await startLocalServer(settings));
  expect(await server.call('add', { messages: [{ queue: 'q', id: 'a' }] })).toMatchObject({
    created_count: 1,
  });
  expect(await server.process.stop('SIGTERM')).toBe(0);
  expect(server.process.output).not.toContain('private');
});

withProgram('opensearch-3.5')(
  "a message's life is read back from OpenSearch, across an outage under load",
  { timeout: 400_000 },
  async () => {
    const search = removing(await startOpenSearch());
    const server = removing(
      await startLocalServer({
        DECKARD_AUDIT_ENABLED: 'true',
        DECKARD_ELASTIC_ADDRESS: search.uri,
      }),
    );
    const ask = async (path: string) => (await fetch(`${search.uri}/deckard/${path}`)).json();
    const lifeOf = async (id: string) =>
      (await ask(`_search?q=id:${id}&sort=timestamp,sequence`)).hits?.hits.map(
        ({ _source }) => _source.signal,
      );
    const waiting = async () =>
      (await server.call('dlq/stats', { queue_prefix: '_audit' })).entries;
    async function cycle(queue: string, count: number, settle: string, fields = {}) {
      const { messages } = await server.call('pull', { queue, amount: count });
      await server.call(settle, {
        messages: messages.map((each) => ({ ...claimOf(each), ...fields })),
      });
    }

    await server.call('add', { messages: [{ queue: 'q', id: 'followed' }] });
    await cycle('q', 1, 'ack-batch', { breakpoint: 'half \ud800' });
    await expect.poll(() => lifeOf('followed')).toEqual(['INSERT_CACHE', 'PULL', 'ACK']);

    await search.process.stop('SIGTERM');
    await server.call('add', { messages: numbered(1000, () => ({ queue: 'load' })) });
    for (let round = 0; round < 5; round++) await cycle('load', 1000, 'ack-batch');
    await cycle('q', 1, 'nack-batch', { dead_letter: true });
    await expect.poll(waiting).toBe(11_003);

    await search.process.start();
    await server.call('dlq/redrive', { queue_prefix: 'q' });
    await expect.poll(waiting, { timeout: 120_000 }).toBe(0);
    await server.call('remove', { queue: 'q', ids: ['followed'] });
    await server.process.stop('SIGTERM');
    await expect.poll(async () => (await ask('_count')).count).toBe(11_008);
    expect(await lifeOf('followed')).toEqual([
      'INSERT_CACHE',
      'PULL',
      'ACK',
      'PULL',
      'NACK',
      'DEAD_LETTER',
      'REDRIVE',
      'REMOVE',
    ]);

    const objects = dashboard('kibana.ndjson')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).attributes);
    const fields = objects
      .flatMap(
        ({
          timeFieldName = [],
          columns = [],
          sort = [],
          visState = '{"aggs": []}',
          kibanaSavedObjectMeta,
        }) => [
          timeFieldName,
          ...columns,
          ...sort.map(([field]) => field),
          ...JSON.parse(visState).aggs.map(({ params }) => params.field ?? []),
          kibanaSavedObjectMeta?.searchSourceJSON.match(/\w+(?=:[A-Z])/g) ?? [],
        ],
      )
      .flat();
    const { properties } = (await ask('_mapping')).deckard.mappings;
    expect(Object.keys(properties)).toEqual(expect.arrayContaining([...new Set(fields)]));
    expect(properties.queue_prefix).toEqual({ type: 'keyword' });
  },
);
