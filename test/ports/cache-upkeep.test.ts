/** The contract of the Cache port for the housekeeper. Every engine passes all of it. */
import { expect, test } from 'vitest';
import { REMOVAL_GRACE_MS } from '#core';
import { ack, holdingIn, idsOf, key, many } from '../support/caches.ts';
import { CACHES, onEach } from '../support/engines.ts';
import { AWKWARD_TEXT, NOW, recordOf, settingsOf, stateOf } from '../support/records.ts';

onEach(CACHES, (open) => {
  const holding = holdingIn(open);

  test('a log is due from its earliest visit, and again after the retry time', async () => {
    const { cache, clock } = await holding();
    await cache.logs.scheduleLogs([{ prefix: 'p', atMs: NOW + 5 }]);
    await cache.logs.scheduleLogs([{ prefix: 'p', atMs: NOW + 9 }]);
    expect([await cache.logs.takeDueLogs(10, 100), await cache.logs.logPrefixes(10)]).toEqual([
      [],
      ['p'],
    ]);
    clock.now += 5;
    expect(await cache.logs.takeDueLogs(10, 100)).toEqual([{ prefix: 'p', atMs: NOW + 105 }]);
    expect(await cache.logs.takeDueLogs(10, 100)).toEqual([]);
  });

  test('one mover at a time has a dying message, until it gives up or runs out of time', async () => {
    const { cache, lease, clock } = await holding(recordOf('a'));
    await lease();
    await cache.leases.settle([{ ...ack, outcome: 'nack', deadLetter: true }], 'aaaaaa');
    expect(await cache.upkeep.claimDying(['q'], 10)).toEqual([]);
    clock.now += REMOVAL_GRACE_MS;
    expect(idsOf(await cache.upkeep.claimDying(['q'], 10))).toEqual(['a']);
    expect(await cache.upkeep.claimDying(['q'], 10)).toEqual([]);
    await cache.upkeep.unclaimDying([key]);
    expect(idsOf(await cache.upkeep.claimDying(['q'], 10))).toEqual(['a']);
  });

  test('a sweep leaves an expired lease until it ends, without staying due', async () => {
    const { cache, lease, clock } = await holding(recordOf('a', { expiresAtMs: NOW + 10 }));
    await lease();
    clock.now += 10;
    expect(await cache.upkeep.markExpired(['q'])).toEqual([]);
    expect(await cache.upkeep.dueQueues({ task: 'ttl', limit: 10 })).toEqual([]);
    await cache.leases.settle([ack], 'aaaaaa');
    expect(idsOf(await cache.upkeep.markExpired(['q']))).toEqual(['a']);
  });

  test('evicts by the highest version of the settings, once recovered', async () => {
    const { cache, recover } = await holding(
      recordOf('new', { addedAtMs: NOW + 1 }),
      recordOf('old'),
      recordOf('later', { expiresAtMs: NOW + 20 }),
      recordOf('sooner', { expiresAtMs: NOW + 10 }),
    );
    await cache.settings.configure([settingsOf('q', 2, { max_elements: 1 })]);
    await cache.settings.configure([settingsOf('q', 1, { max_elements: 3 })]);
    const { upkeep, listings } = cache;
    const due = () => upkeep.dueQueues({ task: 'max-elements', limit: 10 });
    const mark = async (allowed) => idsOf(await upkeep.markExcess('q', { allowed, cursor: null }));
    expect([await due(), await upkeep.readEviction('q'), await mark(9)]).toEqual([
      [],
      undefined,
      [],
    ]);
    await recover();
    const [first] = await listings.idsAfter(['q'], '', 1);
    expect(await listings.idsAfter(['q'], first.cursor, 2)).toMatchObject([
      { ids: ['later', 'old'] },
    ]);
    expect([await due(), await upkeep.readEviction('q')]).toEqual([
      [['q']],
      { allowed: 3, cursor: '' },
    ]);

    const checking = { allowed: 2, cursor: first.cursor };
    expect([await upkeep.markExcess('q', checking), await upkeep.readEviction('q')]).toEqual([
      [],
      checking,
    ]);
    expect([await mark(2), await mark(9)]).toEqual([['sooner', 'later'], ['old']]);
    expect([await due(), await upkeep.readEviction('q'), await mark(9)]).toEqual([
      [],
      undefined,
      [],
    ]);
  });

  test('takes more items, queues and bytes than one script does', async () => {
    const state = stateOf({ breakpoint: '\0'.repeat(16_384) });
    const records = many(2500, (n) => (n < 120 ? { state } : { queue: `q${n % 350}` }));
    const { cache } = await holding(...records);
    expect(await cache.entries.read(records)).toMatchObject(records);
    expect(await cache.listings.count(null)).toMatchObject({ count: 2500 });
  });

  test('until it is rebuilt, leases only to a caller that has seen its epoch', async () => {
    const { cache, recover } = await holding(recordOf('a'), recordOf('b'));
    const request = {
      from: 'q',
      amount: 1,
      minScore: 0,
      maxScore: 2 ** 53,
      leaseMs: 100,
      maxBytes: 1e9,
    };
    const lease = (lease: string, loadedIn: string | null) =>
      cache.leases.lease({ ...request, lease, loadedIn, stamp: 'tttttt', endsIfEmpty: false });
    const refusal = { entries: [], stoppedBy: 'settings', epoch: 'L1' };
    expect(await lease('L1', null)).toMatchObject(refusal);
    expect(await lease('L2', 'an earlier one')).toMatchObject(refusal);
    expect(await lease('L3', 'L1')).toMatchObject({ entries: [{ id: 'a' }] });
    await recover();
    expect(await lease('L4', null)).toMatchObject({ entries: [{ id: 'b' }], epoch: null });
  });

  test('keeps the rebuild cursor for one epoch, and lets one claimant in at a time', async () => {
    const { cache, clock } = await holding();
    const first = await cache.recovery.nextRebuildStep({ freshEpoch: 'e1', claimMs: 50 });
    expect(first).toMatchObject({ cursor: null });
    expect(await cache.recovery.nextRebuildStep({ freshEpoch: 'e2', claimMs: 50 })).toBe('busy');
    clock.now += 50;
    expect(await cache.recovery.nextRebuildStep({ freshEpoch: 'e2', claimMs: 50 })).toEqual(first);

    await cache.recovery.finishRebuildStep(
      { ...first, epoch: first.epoch.replaceAll('e1', 'e0') },
      null,
    );
    await cache.recovery.finishRebuildStep(first, AWKWARD_TEXT);
    await cache.recovery.finishRebuildStep(first, null);
    expect(await cache.listings.count(null)).toMatchObject({ recovered: false });
    const second = await cache.recovery.nextRebuildStep({ freshEpoch: 'e3', claimMs: 50 });
    expect(second).toEqual({ ...first, cursor: AWKWARD_TEXT });
    await cache.recovery.finishRebuildStep(second, null);
    expect(await cache.recovery.nextRebuildStep({ freshEpoch: 'e4', claimMs: 0 })).toBe('done');
    expect(await cache.listings.count(null)).toMatchObject({ recovered: true });
  });

  test("compares and sets the consistency scan's position", async () => {
    const { cache } = await holding();
    expect(await cache.recovery.swapScanPosition({ expected: '', next: '' })).toBe('');
    expect(await cache.recovery.swapScanPosition({ expected: '', next: AWKWARD_TEXT })).toBe(
      AWKWARD_TEXT,
    );
    expect(await cache.recovery.swapScanPosition({ expected: '', next: 'rival' })).toBe(
      AWKWARD_TEXT,
    );
  });
});
