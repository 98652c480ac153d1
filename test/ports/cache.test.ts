/** The contract of the Cache port. Every engine passes all of it. */
import { expect, test } from 'vitest';
import { prefixOf } from '#contract';
import { REMOVAL_GRACE_MS, replyBytes, STEP_LIMIT } from '#core';
import { CACHES, onEach } from '../support/engines.ts';
import {
  AWKWARD_NAMES,
  AWKWARD_SCORES,
  AWKWARD_TEXT,
  NOW,
  recordOf,
  settingsOf,
  stateOf,
} from '../support/records.ts';

const key = { queue: 'q', id: 'a' };
const claim = { ...key, receipt: 'L1g1' };
const ack = {
  ...claim,
  outcome: 'ack',
  label: '',
  remove: false,
  deadLetter: false,
  reason: '',
  scoreIfLocked: 7,
  scoreIfReady: 7,
  lockMs: 0,
  jitter: 1,
  queueLockMs: 0,
  breakpoint: null,
};

const scored = (id: string, score: number, fields = {}) =>
  recordOf(id, { state: stateOf({ score }), ...fields });
const many = (count: number, fields) =>
  Array.from({ length: count }, (_, n) => recordOf(`m${n}`, fields(n)));
const idsOf = (entries) => entries.map(({ id }) => id);
const appliedOf = (outcomes) => outcomes.map(({ applied }) => applied);

onEach(CACHES, (open) => {
  async function holding(...records) {
    const clock = { now: NOW };
    const cache = await open(() => clock.now);
    const queues = [...new Set(['q', ...records.map(({ queue }) => queue)])];
    await cache.configure(
      queues.flatMap((name) => [settingsOf(name, 0), settingsOf(prefixOf(name), 0, {}, 'prefix')]),
    );
    await cache.index(records);
    const defaults = { from: 'q', amount: 1000, minScore: 0, maxScore: 2 ** 53, leaseMs: 100 };
    return {
      cache,
      clock,
      lease: (request = {}) =>
        cache.lease({
          ...defaults,
          lease: 'L1',
          stamp: 'tttttt',
          countsIfEmpty: false,
          maxBytes: 1e9,
          ...request,
        }),
      read: async () => (await cache.read([key]))[0],
      recover: async () => cache.finishRebuildStep(await cache.nextRebuildStep('e1', 0), null),
    };
  }

  test('indexes a record once, as ready or locked', async () => {
    const { cache } = await holding();
    const locked = recordOf('b', { state: stateOf({ lockedUntilMs: NOW + 1 }) });
    expect((await cache.index([recordOf('a'), locked, scored('a', 9)])).outcomes).toEqual([
      { applied: true, entry: { ...recordOf('a'), phase: 'ready', dueAtMs: 0 } },
      { applied: true, entry: { ...locked, phase: 'locked', dueAtMs: NOW + 1 } },
      { applied: false, entry: { ...recordOf('a'), phase: 'ready', dueAtMs: 0 } },
    ]);
  });

  test('takes only a higher revision of the same generation, and keeps the lease', async () => {
    const { cache, lease, read } = await holding(recordOf('a'));
    await lease();
    const added = { revision: 3, expiresAtMs: NOW + 9, contentBytes: 4, addedAtMs: NOW + 1 };
    await cache.index([
      scored('a', 5, added),
      recordOf('a', { revision: 2 }),
      recordOf('a', { revision: 4, generation: 'g2' }),
    ]);
    expect(await read()).toMatchObject({
      ...added,
      generation: 'g1',
      phase: 'leased',
      state: { score: 1 },
    });
  });

  test('orders by score, to the last digit, then by the UTF-8 bytes of the id', async () => {
    const ties = ['10', '9', 'B', 'a', 'é', '\uFFFD', '\u{1F600}'];
    const records = [...AWKWARD_SCORES.slice(0, 5).map((score, n) => scored(`z${9 - n}`, score))];
    records.push(...ties.map((id) => scored(id, 5)));
    records.push(...AWKWARD_SCORES.slice(5).map((score, n) => scored(`y${9 - n}`, score)));
    const { entries } = await (await holding(...records.toReversed())).lease();
    expect(entries.map(({ id, state }) => [id, state.score])).toEqual(
      records.map(({ id, state }) => [id, state.score]),
    );
  });

  test('keeps any name and breakpoint exactly', async () => {
    const state = stateOf({ breakpoint: AWKWARD_TEXT });
    const { cache, lease } = await holding(
      ...AWKWARD_NAMES.map((name) => recordOf(name, { queue: name, state })),
    );
    for (const name of AWKWARD_NAMES) {
      expect((await lease({ from: name })).entries).toMatchObject([
        { id: name, state: { breakpoint: AWKWARD_TEXT } },
      ]);
    }
    const byBytes = AWKWARD_NAMES.toSorted((a, b) =>
      Buffer.compare(Buffer.from(a), Buffer.from(b)),
    );
    expect(await cache.queueNames('', 100)).toEqual(byBytes);
    expect(await cache.queueNames(byBytes[3], 2)).toEqual(byBytes.slice(4, 6));
  });

  test('leases within inclusive bounds, an amount and a size', async () => {
    const { lease, read } = await holding(...[...'abcdefg'].map((id, n) => scored(id, n)));
    const size = replyBytes(await read());
    expect(idsOf((await lease({ minScore: 1, maxScore: 2 })).entries)).toEqual(['b', 'c']);
    expect(idsOf((await lease({ amount: 1 })).entries)).toEqual(['a']);
    expect(idsOf((await lease({ maxBytes: 3 * size - 1 })).entries)).toEqual(['d', 'e']);
    expect(idsOf((await lease({ maxBytes: 1 })).entries)).toEqual(['f']);
  });

  test('takes a lease back at its deadline, with score 0', async () => {
    const { lease, clock } = await holding(scored('a', 5));
    await lease();
    clock.now += 99;
    expect(await lease()).toMatchObject({ entries: [], nowMs: NOW + 99, nextDueAtMs: NOW + 100 });
    clock.now += 1;
    expect((await lease({ lease: 'L2' })).entries).toMatchObject([
      { state: { score: 0, attempt: 2, lease: 'L2' } },
    ]);
  });

  test('takes back a bounded number at a time, earliest first', async () => {
    const { lease, clock, cache } = await holding(
      ...many(STEP_LIMIT + 1, (n) => ({
        state: stateOf({ lockedUntilMs: NOW + 1 + n, score: 5000 - n }),
      })),
    );
    clock.now += 5000;
    const first = await lease({ amount: 1 });
    expect(first).toMatchObject({
      entries: [{ id: `m${STEP_LIMIT - 1}` }],
      nextDueAtMs: NOW + 1 + STEP_LIMIT,
    });
    expect(await cache.reclaim('q', 'locked', 'tttttt')).toMatchObject({
      takenBack: [{ from: 'locked' }],
      spent: [],
    });
  });

  test('passes over a bounded number of expired entries, and says when it stopped', async () => {
    const { lease } = await holding(
      ...many(STEP_LIMIT + 10, () => ({ expiresAtMs: NOW })),
      scored('z', 2),
    );
    expect(await lease({ amount: 1 })).toMatchObject({ entries: [], stoppedBy: 'expired' });
    expect(await lease({ amount: 1 })).toMatchObject({ entries: [{ id: 'z' }], stoppedBy: null });
  });

  test('settles once, and recognises the same settle again', async () => {
    const { cache, lease, read } = await holding(recordOf('a'));
    await lease();
    const others = [
      { receipt: 'L2g1' },
      { receipt: 'L1g2' },
      { receipt: '\t\n' },
      { id: 'missing' },
    ];
    expect(
      appliedOf(
        await cache.settle(
          others.map((other) => ({ ...ack, ...other })),
          'xxxxxx',
        ),
      ),
    ).not.toContain(true);
    const batch = [
      ack,
      ack,
      { ...ack, outcome: 'nack' },
      { ...ack, remove: true },
      { ...ack, receipt: null },
    ];
    expect(appliedOf(await cache.settle(batch, 'aaaaaa'))).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
    expect((await read()).state).toEqual(
      stateOf({
        version: 1,
        trail: 'aaaaaa000000',
        lease: 'L1',
        settledAs: 'ack',
        score: 7,
        acks: 1,
        consecutiveAcks: 1,
      }),
    );
  });

  test('a lock is timed by the cache, and can be the score', async () => {
    const { cache, lease, read } = await holding(recordOf('a'));
    await lease();
    await cache.settle([{ ...ack, receipt: null, scoreIfLocked: null, lockMs: 30 }], 'aaaaaa');
    expect(await read()).toMatchObject({
      phase: 'locked',
      dueAtMs: NOW + 30,
      state: { score: NOW + 30 },
    });
  });

  test('extends, with a step only for a breakpoint, and releases', async () => {
    const { cache, lease, read } = await holding(scored('a', 5));
    await lease();
    await cache.extend([{ ...claim, breakpoint: null }], 500, 'aaaaaa');
    expect(await read()).toMatchObject({ dueAtMs: NOW + 500, state: { version: 0 } });
    await cache.extend(
      [
        { ...claim, breakpoint: 'x' },
        { ...claim, breakpoint: '' },
      ],
      1,
      'bbbbbb',
    );
    expect(await read()).toMatchObject({ dueAtMs: NOW + 1, state: { version: 1, breakpoint: '' } });
    expect(appliedOf(await cache.release([claim, claim]))).toEqual([true, false]);
    expect(await read()).toMatchObject({ phase: 'ready', state: { score: 5, attempt: 0 } });
  });

  test('what is marked for removal is not counted or leased, and is swept after its grace', async () => {
    const { cache, lease, clock } = await holding(recordOf('a'));
    await cache.condemn([key]);
    expect(await cache.count('q')).toMatchObject({ count: 0 });
    expect(await cache.sweep('q')).toEqual([]);
    clock.now += REMOVAL_GRACE_MS;
    expect((await lease()).entries).toEqual([]);
    expect(await cache.dueQueues('ttl', 10)).toEqual(['q']);
    expect(idsOf(await cache.sweep('q'))).toEqual(['a']);
    expect(await cache.dueQueues('ttl', 10)).toEqual([]);
  });

  test('a later add calls a removal off', async () => {
    const { cache, read } = await holding(recordOf('a'));
    await cache.condemn([key]);
    await cache.index([recordOf('a', { revision: 2 })]);
    expect(await read()).toMatchObject({ phase: 'ready', revision: 2 });
  });

  test('drops only the generation named, and then the queue', async () => {
    const { cache } = await holding(recordOf('a'));
    expect(await cache.drop([{ ...key, generation: 'g2' }])).toMatchObject([
      { applied: false, entry: key },
    ]);
    expect(await cache.drop([{ ...key, generation: 'g1' }])).toEqual([
      { applied: true, entry: undefined },
    ]);
    expect(await cache.queueNames('', 10)).toEqual([]);
  });

  test('adopts a record only over the entry that was seen, and under no worker', async () => {
    const { cache, lease, read } = await holding(recordOf('a'));
    const stale = await read();
    await lease();
    const seen = await read();
    const record = recordOf('a', {
      state: stateOf({ version: 1, trail: 'bbbbbb000000', score: 3 }),
    });
    const refused = [
      { seen: stale, record, holdsLease: true },
      { seen, record, holdsLease: false },
    ];
    expect(appliedOf(await cache.adopt(refused))).toEqual([false, false]);
    expect(await cache.adopt([{ seen, record, holdsLease: true }])).toEqual([
      { applied: true, entry: { ...record, phase: 'ready', dueAtMs: 0 } },
    ]);
  });

  test('a mark for removal does not let a record be adopted under a worker', async () => {
    const { cache, lease, read, clock } = await holding(recordOf('a'));
    await lease();
    await cache.condemn([key]);
    const adoption = { seen: await read(), record: recordOf('a'), holdsLease: false };
    expect(appliedOf(await cache.adopt([adoption]))).toEqual([false]);
    clock.now += 100;
    expect(appliedOf(await cache.adopt([adoption]))).toEqual([true]);
  });

  test('a sweep leaves an expired lease until it ends, without staying due', async () => {
    const { cache, lease, clock } = await holding(recordOf('a', { expiresAtMs: NOW + 10 }));
    await lease();
    clock.now += 10;
    expect(await cache.sweep('q')).toEqual([]);
    expect(await cache.dueQueues('ttl', 10)).toEqual([]);
    await cache.settle([ack], 'aaaaaa');
    expect(idsOf(await cache.sweep('q'))).toEqual(['a']);
  });

  test('evicts by the highest version of the settings, once recovered', async () => {
    const { cache, recover } = await holding(
      recordOf('new', { addedAtMs: NOW + 1 }),
      recordOf('old'),
      recordOf('later', { expiresAtMs: NOW + 20 }),
      recordOf('sooner', { expiresAtMs: NOW + 10 }),
    );
    await cache.configure([settingsOf('q', 2, { max_elements: 1 })]);
    await cache.configure([settingsOf('q', 1, { max_elements: 3 })]);
    expect([await cache.dueQueues('max-elements', 10), await cache.evict('q')]).toEqual([[], []]);
    await recover();
    expect(idsOf(await cache.entriesOf('q', 1, 2))).toEqual(['later', 'old']);
    expect(await cache.dueQueues('max-elements', 10)).toEqual(['q']);
    expect(idsOf(await cache.evict('q'))).toEqual(['sooner', 'later', 'old']);
    expect([await cache.dueQueues('max-elements', 10), await cache.evict('q')]).toEqual([[], []]);
  });

  test('takes more items, queues and bytes than one script does', async () => {
    const state = stateOf({ breakpoint: '\0'.repeat(16_384) });
    const records = many(2500, (n) => (n < 120 ? { state } : { queue: `q${n % 350}` }));
    const { cache } = await holding(...records);
    expect(await cache.read(records)).toMatchObject(records);
    expect(await cache.count(null)).toMatchObject({ count: 2500 });
  });

  test('keeps the rebuild cursor for one epoch, and lets one claimant in at a time', async () => {
    const { cache, clock } = await holding();
    const first = await cache.nextRebuildStep('e1', 50);
    expect(first).toMatchObject({ cursor: null });
    expect(await cache.nextRebuildStep('e2', 50)).toBe('busy');
    clock.now += 50;
    expect(await cache.nextRebuildStep('e2', 50)).toEqual(first);

    await cache.finishRebuildStep({ ...first, epoch: first.epoch.replaceAll('e1', 'e0') }, null);
    await cache.finishRebuildStep(first, AWKWARD_TEXT);
    await cache.finishRebuildStep(first, null);
    expect(await cache.count(null)).toMatchObject({ recovered: false });
    const second = await cache.nextRebuildStep('e3', 50);
    expect(second).toEqual({ ...first, cursor: AWKWARD_TEXT });
    await cache.finishRebuildStep(second, null);
    expect(await cache.nextRebuildStep('e4', 0)).toBe('done');
    expect(await cache.count(null)).toMatchObject({ recovered: true });
  });

  test("compares and sets the patrol's position", async () => {
    const { cache } = await holding();
    expect(await cache.swapPatrol('', '')).toBe('');
    expect(await cache.swapPatrol('', AWKWARD_TEXT)).toBe(AWKWARD_TEXT);
    expect(await cache.swapPatrol('', 'rival')).toBe(AWKWARD_TEXT);
  });
});
