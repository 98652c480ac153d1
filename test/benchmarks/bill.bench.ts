/** Counts what the default stack's own bundles use, and prices it: npm run bench:bill */
import { beforeAll, describe, expect, test } from 'vitest';
import { deployed } from '../deployment/deployed.ts';
import { startDynamoMeter } from '../support/dynamo-meter.ts';
import { servers } from '../support/engines.ts';
import { commandsSinceReset } from '../support/metered.ts';
import { redisCommand } from '../support/servers.ts';
import { ASSUMED, PRICE } from './prices.ts';
import { idOf, PAYLOAD, rounded } from './stack.ts';

const MONTH_MINUTES = 43_200;
const IDLE_MINUTES = 120;
const SAMPLED_BATCHES = 10;
const SQS_BATCH = 10;

let dynamo: Awaited<ReturnType<typeof startDynamoMeter>>;
beforeAll(async () => {
  dynamo = await startDynamoMeter(servers.dynalite);
  servers.dynalite = dynamo.uri;
  return dynamo.remove;
});

/** `act` returns how many invocations it made. */
async function counted({ cloud, redis }, act) {
  await redisCommand(redis.uri, 'CONFIG', 'RESETSTAT');
  dynamo.reset();
  const [lines, reads] = [cloud.logs.length, cloud.secretReads.length];
  const invocations = await act();
  const { trips, commands } = await commandsSinceReset(redis.uri);
  const { readUnits, writeUnits } = dynamo.read();
  const logBytes = cloud.logs.slice(lines).join('').length + invocations * ASSUMED.lambdaLogBytes;
  return {
    invocations,
    commands: trips + commands,
    readUnits,
    writeUnits,
    logBytes,
    secretReads: cloud.secretReads.length - reads,
  };
}

const lambdaCost = (messages: number) =>
  PRICE.lambdaRequest +
  (PRICE.lambdaGbSecond * ASSUMED.functionGb * ASSUMED.invocationMs(messages)) / 1000;

const scaled = (lines: object, factor: number, digits = 2) =>
  Object.fromEntries(
    Object.entries(lines).map(([name, value]) => [name, rounded(value * factor, digits)]),
  );

const sum = (lines: object) => Object.values(lines).reduce((total, value) => total + value);

const messagesOf = (queue: string, first: number, count: number, fields = {}) => ({
  messages: Array.from({ length: count }, (_, n) => ({
    queue,
    id: idOf(first + n),
    payload: PAYLOAD,
    ...fields,
  })),
});

function seriesIn(lines: string[]): number {
  const records = lines.filter((line) => line.includes('"_aws"')).map((line) => JSON.parse(line));
  const series = records.flatMap((record) =>
    record._aws.CloudWatchMetrics.flatMap(({ Dimensions, Metrics }) =>
      Metrics.map(({ Name }) => String([Name, Dimensions[0].map((name) => record[name])])),
    ),
  );
  return new Set(series).size;
}

describe('in use', () => {
  const it = deployed({ debug: false });

  test('a million deliveries', async () => {
    const [counts, dollars] = [{}, {}];
    await it.keepHouse();
    for (const isCyclic of [true, false]) {
      for (const batch of [1, 10, 100]) {
        const queue = `q::${isCyclic}-${batch}`;
        await it.call('add', messagesOf(queue, 0, 3 * batch));
        const used = await counted(it, async () => {
          for (let turn = 0; turn < SAMPLED_BATCHES; turn++) {
            it.advance(1000);
            if (!isCyclic) await it.call('add', messagesOf(queue, (3 + turn) * batch, batch));
            const { messages } = await it.call('pull', { queue, amount: batch });
            const acks = messages.map(({ id, receipt }) => ({
              queue,
              id,
              receipt,
              remove_message: !isCyclic,
            }));
            const { results } = await it.call('ack-batch', { messages: acks });
            expect(results.filter(({ success }) => success)).toHaveLength(batch);
          }
          return SAMPLED_BATCHES * (isCyclic ? 2 : 3);
        });
        const deliveries = SAMPLED_BATCHES * batch;
        const common = {
          'gateway, Lambda': used.invocations * (PRICE.gatewayRequest + lambdaCost(batch)),
          DynamoDB: used.readUnits * PRICE.readUnit + used.writeUnits * PRICE.writeUnit,
          logs: (used.logBytes + used.invocations * ASSUMED.accessLogBytes) * PRICE.logByte,
        };
        const commands = used.commands * PRICE.upstashCommand;
        const units = used.commands + deliveries * ASSUMED.elasticacheUnitsPerMessage;
        const name = `${isCyclic ? 'cyclic' : 'added and removed'}, by ${batch}`;
        counts[name] = scaled(used, 1 / SAMPLED_BATCHES, 1);
        dollars[name] = scaled(
          {
            ...common,
            commands,
            'on Upstash': sum(common) + commands,
            'on ElastiCache': sum(common) + units * PRICE.elasticacheUnit,
            // A send, a receive and a delete.
            SQS: (3 * deliveries * PRICE.sqsRequest) / Math.min(batch, SQS_BATCH),
          },
          1e6 / deliveries,
        );
      }
    }
    await it.keepHouse();
    console.log(
      `For each batch, and in dollars a million. ${seriesIn(it.cloud.logLines())} metric series.`,
    );
    console.table(counts);
    console.table(dollars);
  });
});

describe.each([false, true])('idle, with metrics %s', (metrics) => {
  const it = deployed({ debug: false, metrics });

  test('a month, holding 2,000 locked messages', async () => {
    await it.call('add', messagesOf('q', 0, 2000, { delay_ms: 1e10 }));
    // The recovery task saves its mark once more after the writes of the first round.
    await it.keepHouse();
    await it.keepHouse();
    const used = await counted(it, async () => {
      let runs = 0;
      for (let minute = 1; minute <= IDLE_MINUTES; minute++) {
        it.advance(60_000);
        runs += (await it.cloud.fireSchedules(minute)).length;
      }
      return runs;
    });
    const month = scaled(used, MONTH_MINUTES / IDLE_MINUTES);
    const common = {
      'Scheduler, Lambda, logs':
        month.invocations * (PRICE.scheduledRun + lambdaCost(0)) + month.logBytes * PRICE.logByte,
      DynamoDB: month.readUnits * PRICE.readUnit + month.writeUnits * PRICE.writeUnit,
      alarms: it.cloud.stack.all('CloudWatch::Alarm').length * PRICE.alarmMonth,
      series: seriesIn(it.cloud.logLines()) * PRICE.seriesMonth,
    };
    const upstash = {
      commands: month.commands * PRICE.upstashCommand,
      secret: PRICE.secretMonth + month.secretReads * PRICE.secretRead,
    };
    const totals = {
      'on Upstash': sum(common) + sum(upstash),
      'on ElastiCache': sum(common) + PRICE.elasticacheMonth,
    };
    console.table({ 'a minute': scaled(used, 1 / IDLE_MINUTES, 1) });
    console.table({ 'dollars a month': scaled({ ...common, ...upstash, ...totals }, 1) });
    expect(used.writeUnits).toBe(0);
  });
});
