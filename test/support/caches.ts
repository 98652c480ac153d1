import { NOW, recordOf, stateOf } from './records.ts';

export const key = { queue: 'q', id: 'a' };
export const claim = { ...key, receipt: 'L1g1' };
export const ack = {
  ...claim,
  outcome: 'ack',
  label: '',
  remove: false,
  deadLetter: false,
  park: false,
  reason: '',
  lastReason: '',
  scoreIfLocked: 7,
  scoreIfReady: 7,
  defaultLockMs: 0,
  lockMs: 0,
  lockUntilMs: 0,
  jitter: 1,
  queueLockMs: 0,
  prefixLockMs: 0,
  breakpoint: null,
};

export const scored = (id: string, score: number, fields = {}) =>
  recordOf(id, { state: stateOf({ score }), ...fields });
export const many = (count: number, fields) =>
  Array.from({ length: count }, (_, n) => recordOf(`m${n}`, fields(n)));
export const idsOf = (entries) => entries.map(({ id }) => id);
export const appliedOf = (outcomes) => outcomes.map(({ applied }) => applied);

/** Answers a refusal for want of settings as a pull does, but with none to load. */
export async function leaseWhateverTheEpoch(cache, request) {
  const first = await cache.leases.lease({ ...request, loadedIn: null });
  return first.stoppedBy === 'settings'
    ? cache.leases.lease({ ...request, loadedIn: first.epoch })
    : first;
}

/** Opens a cache that holds the records, on a clock that the test moves. */
export const holdingIn =
  (open) =>
  async (...records) => {
    const clock = { now: NOW };
    const cache = await open(() => clock.now);
    await cache.entries.index(records);
    const defaults = { from: 'q', amount: 1000, minScore: 0, maxScore: 2 ** 53, leaseMs: 100 };
    return {
      cache,
      clock,
      lease: (request = {}) =>
        leaseWhateverTheEpoch(cache, {
          ...defaults,
          lease: 'L1',
          stamp: 'tttttt',
          endsIfEmpty: false,
          maxBytes: 1e9,
          ...request,
        }),
      read: async () => (await cache.entries.read([key]))[0],
      recover: async () =>
        cache.recovery.finishRebuildStep(
          await cache.recovery.nextRebuildStep({ freshEpoch: 'e1', claimMs: 0 }),
          null,
        ),
    };
  };
