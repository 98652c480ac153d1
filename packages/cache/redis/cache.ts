import {
  type Adoption,
  type Cache,
  type Census,
  type Claim,
  type Count,
  type Entry,
  type Extension,
  type Incarnation,
  type Leased,
  type LeaseRequest,
  type LogVisit,
  type MessageKey,
  type MessageRecord,
  type Outcome,
  type Outlook,
  type Place,
  type RebuildStep,
  type Reclaimed,
  type Removal,
  type Settings,
  type Settle,
  stampOf,
  type Tally,
  type TurnRequest,
  type Turns,
  type UpkeepTask,
  zip,
} from '#core';
import * as agenda from './agenda.ts';
import {
  decodeEntries,
  decodeEntry,
  encodeEffects,
  encodeRecord,
  encodeSettings,
  encodeSettle,
  line,
  linesOf,
  optionalText,
  receiptText,
} from './codec.ts';
import * as pulling from './pulling.ts';
import type { ScriptName } from './scripts.ts';
import { type ShardOptions, Shards } from './shards.ts';
import * as tallies from './tallies.ts';
import type { Transport } from './transport.ts';

/** Most methods are one script, named after them, in the lua folder. */
export class RedisCache implements Cache {
  readonly #transport: Transport;
  readonly #shards: Shards;

  constructor(transport: Transport, options: ShardOptions) {
    this.#transport = transport;
    this.#shards = new Shards(transport, options);
  }

  index(records: MessageRecord[]): Promise<{ outcomes: Outcome[]; recovered: boolean }> {
    return this.#step('index', '', records, encodeRecord);
  }

  async read(keys: MessageKey[]): Promise<(Entry | undefined)[]> {
    const { outcomes } = await this.#step('read', '', keys, () => '');
    return outcomes.map(({ entry }) => entry);
  }

  nextTurns(request: TurnRequest): Promise<Turns & Outlook> {
    return pulling.nextTurns(this.#shards, request);
  }

  lease(request: LeaseRequest): Promise<Leased> {
    return pulling.lease(this.#shards, request);
  }

  async settle(settles: Settle[], stamp: string): Promise<Outcome[]> {
    return (await this.#step('settle', stamp, settles, encodeSettle)).outcomes;
  }

  async extend(extensions: Extension[], leaseMs: number, stamp: string): Promise<Outcome[]> {
    const encode = ({ receipt, breakpoint }: Extension): string =>
      line(receiptText(receipt), optionalText(breakpoint));
    return (await this.#step('extend', line(leaseMs, stamp), extensions, encode)).outcomes;
  }

  async release(claims: Claim[], refunds = false): Promise<Outcome[]> {
    const encode = ({ receipt }: Claim): string => receiptText(receipt);
    return (await this.#step('release', line(Number(refunds)), claims, encode)).outcomes;
  }

  async condemn(removals: Removal[]): Promise<Outcome[]> {
    const encode = ({ bySettle }: Removal): string => (bySettle ? encodeEffects(bySettle) : '');
    return (await this.#step('condemn', '', removals, encode)).outcomes;
  }

  async drop(incarnations: Incarnation[]): Promise<Outcome[]> {
    return (await this.#step('drop', '', incarnations, ({ generation }) => generation)).outcomes;
  }

  async adopt(adoptions: Adoption[]): Promise<Outcome[]> {
    const items = adoptions.map((adoption) => ({ ...adoption.seen, ...adoption }));
    const { outcomes } = await this.#step('adopt', '', items, ({ seen, record, holdsLease }) =>
      line(
        Number(holdsLease),
        seen.revision,
        stampOf(seen.state),
        seen.phase,
        seen.state.lease,
        encodeRecord(record),
      ),
    );
    return outcomes;
  }

  async configure(settings: Settings[]): Promise<void> {
    const items = settings.map((each) => ({ queue: each.name, line: encodeSettings(each) }));
    await this.#shards.onItems('configure', '', items);
  }

  unspreadPrefixes(limit: number): Promise<string[]> {
    return agenda.dueNames(this.#shards, 'spread', limit);
  }

  spread(prefix: string): Promise<boolean> {
    return agenda.spread(this.#shards, prefix);
  }

  async count(queue: string | null): Promise<{ count: number; recovered: boolean }> {
    const replies =
      queue === null
        ? await this.#shards.onEveryShard('count')
        : [await this.#shards.onQueue('count', queue)];
    return {
      count: replies.reduce((total, [, size]) => total + Number(size), 0),
      recovered: replies.every(([recovered]) => recovered === '1'),
    };
  }

  dueQueues(task: UpkeepTask, limit: number, skipped?: string[]): Promise<string[]> {
    return agenda.dueNames(this.#shards, task, limit, skipped);
  }

  reclaim(queue: string, phase: 'leased' | 'locked', stamp: string): Promise<Reclaimed> {
    return pulling.reclaim(this.#shards, queue, line(phase, stamp));
  }

  claimDying(queue: string, limit: number): Promise<Entry[]> {
    return this.#entries('claim-dying', queue, line(limit));
  }

  async hold(keys: MessageKey[]): Promise<Outcome[]> {
    return (await this.#step('hold', '', keys, () => '')).outcomes;
  }

  scheduleLogs(visits: LogVisit[]): Promise<void> {
    return agenda.scheduleLogs(this.#shards, visits);
  }

  takeDueLogs(limit: number, retryMs: number): Promise<LogVisit[]> {
    return agenda.takeDueLogs(this.#shards, limit, retryMs);
  }

  async logPrefixes(limit: number): Promise<string[]> {
    return (await this.#shards.onEveryShard('log-prefixes', line(limit))).flat();
  }

  tally(counts: (Count & { queue: string })[]): Promise<void> {
    return tallies.tally(this.#shards, counts);
  }

  readTallies(isPublishing: boolean): Promise<Tally[]> {
    return tallies.readTallies(this.#shards, isPublishing);
  }

  sweep(queue: string): Promise<Entry[]> {
    return this.#entries('sweep', queue);
  }

  evict(queue: string): Promise<Entry[]> {
    return this.#entries('evict', queue);
  }

  queueNames(after: string, limit: number, prefix?: string): Promise<string[]> {
    return agenda.queueNames(this.#shards, after, limit, prefix);
  }

  async census(queues: string[]): Promise<Census[]> {
    const { lines } = await this.#shards.onItems(
      'census',
      '',
      queues.map((queue) => ({ queue, line: '' })),
    );
    return lines.map((each) => {
      const [ready = 0, leased = 0, locked = 0, paused] = each.split('\t').map(Number);
      return { ready, leased, locked, paused: paused === 1 };
    });
  }

  entriesAfter(queue: string, { phase, rank, id }: Place, limit: number): Promise<Entry[]> {
    return this.#entries('entries-after', queue, line(phase, rank, id, limit));
  }

  entriesOf(queue: string, offset: number, limit: number): Promise<Entry[]> {
    return this.#entries('entries-of', queue, line(offset, limit));
  }

  /**
   * Each shard has its own marker, as a cluster can lose one node's data. Shards that stand at the
   * same cursor share a step, so that losing them all costs one pass over storage, not one each.
   */
  async nextRebuildStep(
    freshEpoch: string,
    claimMs: number,
  ): Promise<RebuildStep | 'busy' | 'done'> {
    const markers = await this.#shards.onEveryShard('rebuild-next', line(freshEpoch, claimMs));
    const first = markers.find(([status]) => status === 'open');
    if (!first) return markers.some(([status]) => status === 'busy') ? 'busy' : 'done';
    const cursor = first[2] as string;
    const epochs = markers.map((marker) => (marker[2] === cursor ? marker[1] : ''));
    return { epoch: epochs.join(','), cursor: JSON.parse(cursor) };
  }

  async finishRebuildStep(step: RebuildStep, cursor: string | null): Promise<void> {
    const cursors = line(JSON.stringify(step.cursor), JSON.stringify(cursor));
    await Promise.all(
      step.epoch
        .split(',')
        .map(
          (epoch, shard) =>
            epoch && this.#shards.run('rebuild-finish', shard, line(epoch, cursors)),
        ),
    );
  }

  async swapPatrol(expected: string, next: string): Promise<string> {
    const parameters = line(JSON.stringify(expected), JSON.stringify(next));
    const [saved] = await this.#shards.run('swap-patrol', 0, parameters);
    return JSON.parse(saved as string);
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #step<T extends MessageKey>(
    name: ScriptName,
    parameters: string,
    keys: T[],
    encode: (item: T) => string,
  ): Promise<{ outcomes: Outcome[]; recovered: boolean }> {
    const items = keys.map((key) => ({ queue: key.queue, line: `${key.id}\t${encode(key)}` }));
    const { headers, lines } = await this.#shards.onItems(name, parameters, items);
    return {
      outcomes: zip(keys, lines).map(([{ queue, id }, reply]) => ({
        applied: reply[0] === '1',
        entry: reply.length > 1 ? decodeEntry(queue, id, reply.slice(1)) : undefined,
      })),
      recovered: headers.every((recovered) => recovered === '1'),
    };
  }

  async #entries(name: ScriptName, queue: string, parameters = ''): Promise<Entry[]> {
    const [, body] = await this.#shards.onQueue(name, queue, parameters);
    return decodeEntries(queue, linesOf(body));
  }
}
