/** The contract of the Cache port for requests. Every engine passes all of it. */
import { expect, test } from 'vitest';
import { REMOVAL_GRACE_MS, replyBytes, STEP_LIMIT } from '#core';
import { ack, appliedOf, claim, holdingIn, idsOf, key, many, scored } from '../support/caches.ts';
import { CACHES, onEach } from '../support/engines.ts';
import {
  AWKWARD_NAMES,
  AWKWARD_SCORES,
  AWKWARD_TEXT,
  NOW,
  recordOf,
  stateOf,
} from '../support/records.ts';

onEach(CACHES, (open) => {
  const holding = holdingIn(open);

  test('indexes a record once, as ready or locked', async () => {
    const { cache } = await holding();
    const locked = recordOf('b', { state: stateOf({ lockedUntilMs: NOW + 1 }) });
    expect((await cache.entries.index([recordOf('a'), locked, scored('a', 9)])).outcomes).toEqual([
      { applied: true, entry: { ...recordOf('a'), phase: 'ready', dueAtMs: 0 } },
      { applied: true, entry: { ...locked, phase: 'locked', dueAtMs: NOW + 1 } },
      { applied: false, entry: { ...recordOf('a'), phase: 'ready', dueAtMs: 0 } },
    ]);
  });

  test('takes only a higher revision of the same generation, and keeps the lease', async () => {
    const { cache, lease, read } = await holding(recordOf('a'));
    await lease();
    const added = { revision: 3, expiresAtMs: NOW + 9, contentBytes: 4, addedAtMs: NOW + 1 };
    await cache.entries.index([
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
    expect(await cache.listings.queueNames({ after: '', limit: 100 })).toEqual(byBytes);
    expect(await cache.listings.queueNames({ after: byBytes[3], limit: 2 })).toEqual(
      byBytes.slice(4, 6),
    );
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
    expect(await cache.upkeep.takeBack(['q'], 'locked', 'tttttt')).toMatchObject({
      takenBack: [{ from: 'locked' }],
      outOfAttempts: [],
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
        await cache.leases.settle(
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
    expect(appliedOf(await cache.leases.settle(batch, 'aaaaaa'))).toEqual([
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
    await cache.leases.settle(
      [{ ...ack, receipt: null, scoreIfLocked: null, lockMs: 30 }],
      'aaaaaa',
    );
    expect(await read()).toMatchObject({
      phase: 'locked',
      dueAtMs: NOW + 30,
      state: { score: NOW + 30 },
    });
  });

  test('extends, with a step only for a breakpoint, and releases', async () => {
    const { cache, lease, read } = await holding(scored('a', 5));
    await lease();
    await cache.leases.extend([{ ...claim, breakpoint: null }], 500, 'aaaaaa');
    expect(await read()).toMatchObject({ dueAtMs: NOW + 500, state: { version: 0 } });
    await cache.leases.extend(
      [
        { ...claim, breakpoint: 'x' },
        { ...claim, breakpoint: '' },
      ],
      1,
      'bbbbbb',
    );
    expect(await read()).toMatchObject({ dueAtMs: NOW + 1, state: { version: 1, breakpoint: '' } });
    expect(appliedOf(await cache.leases.release([claim, claim]))).toEqual([true, false]);
    expect(await read()).toMatchObject({ phase: 'ready', state: { score: 5, attempt: 0 } });
  });

  test('what is marked for removal is not counted or leased, and is swept after its grace', async () => {
    const { cache, lease, clock } = await holding(recordOf('a'));
    await cache.entries.markForRemoval([key]);
    expect(await cache.listings.count('q')).toMatchObject({ count: 0 });
    expect(await cache.upkeep.markExpired(['q'])).toEqual([]);
    clock.now += REMOVAL_GRACE_MS;
    expect((await lease()).entries).toEqual([]);
    expect(await cache.upkeep.dueQueues({ task: 'ttl', limit: 10 })).toEqual([['q']]);
    expect(idsOf(await cache.upkeep.markExpired(['q']))).toEqual(['a']);
    expect(await cache.upkeep.dueQueues({ task: 'ttl', limit: 10 })).toEqual([]);
  });

  test('a later add calls a removal off', async () => {
    const { cache, read } = await holding(recordOf('a'));
    await cache.entries.markForRemoval([key]);
    await cache.entries.index([recordOf('a', { revision: 2 })]);
    expect(await read()).toMatchObject({ phase: 'ready', revision: 2 });
  });

  test('drops only the generation named, and then the queue', async () => {
    const { cache } = await holding(recordOf('a'));
    expect(await cache.entries.drop([{ ...key, generation: 'g2' }])).toMatchObject([
      { applied: false, entry: key },
    ]);
    expect(await cache.entries.drop([{ ...key, generation: 'g1' }])).toEqual([
      { applied: true, entry: undefined },
    ]);
    expect(await cache.listings.queueNames({ after: '', limit: 10 })).toEqual([]);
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
    expect(appliedOf(await cache.entries.replace(refused))).toEqual([false, false]);
    expect(await cache.entries.replace([{ seen, record, holdsLease: true }])).toEqual([
      { applied: true, entry: { ...record, phase: 'ready', dueAtMs: 0 } },
    ]);
  });

  test('a record that is adopted after a mark for removal is not leased beside its worker', async () => {
    const { cache, lease, read, clock } = await holding(recordOf('a'));
    await lease();
    await cache.entries.markForRemoval([key]);
    const adoption = { seen: await read(), record: recordOf('a'), holdsLease: false };
    await cache.entries.replace([adoption]);
    expect((await lease()).entries).toEqual([]);
    clock.now += 100;
    expect(idsOf((await lease()).entries)).toEqual(['a']);
  });
});
