import type { Chance } from './chance.ts';

/** What can go wrong with one call to an engine. */
const FAULTS = [
  'error', // nothing is applied
  'lost reply', // it is applied, and the caller gets an error
  'late', // the caller gets an error, and it is applied some time after
  'crash before', // the handler dies here; calls that it has already sent still arrive
  'crash after',
] as const;

export type Fault = (typeof FAULTS)[number];

/**
 * How rough a run is. Each seed leaves some kinds of trouble out altogether, since a rare race needs
 * long stretches without the faults that would clear it away.
 */
export function weatherFrom(chance: Chance) {
  const { pick, between, happens } = chance;
  const faults = FAULTS.filter(() => happens(0.6));
  const faultRate = faults.length > 0 ? pick([0, 0.01, 0.05, 0.2]) : 0;
  const pauseRate = pick([0, 0.01, 0.05, 0.15]);
  // Widens the gap between a step in the cache and its arrival in storage.
  const writePauseRate = pick([pauseRate, pauseRate, 0.4]);
  const maxSkewMs = pick([0, 20, 400]);
  const weather = {
    isCalm: false,
    /** Storage takes no writes for now, though it still answers reads. */
    isStorageReadOnly: false,
    maxSkewMs,
    disasters: ['wipe', 'rollback', 'read-only storage'].filter(() => happens(0.5)),
    msBetweenDisasters: pick([700, 3000, 10_000]),
    deadLetterRate: pick([0, 0.2, 0.8]),
    /** How often a log's writer sleeps, between reserving and writing, past a reader's patience. */
    sleepyWriterRate: pick([0, 0.1, 0.4]),
    hasFlowControl: happens(0.4),
    rescheduleRate: pick([0, 0.3]),
    readerNames: pick([['x'], ['x', 'y']]),
    housekeepers: pick([0, 1, 2, 3]),
    /** As with MongoDB, one refusal in a batch leaves the others in doubt. */
    hasVagueStorage: happens(0.5),
    scanPageSize: pick([1, 2, 100]),
    skewMs: () => between(-maxSkewMs, maxSkewMs),
    pauseMs: () => between(100, pick([600, 3000, 12_000])),
    delayMs: (isWrite = false) =>
      !weather.isCalm && happens(isWrite ? writePauseRate : pauseRate)
        ? weather.pauseMs()
        : between(0, 12),
    fault: (): Fault | undefined =>
      !weather.isCalm && happens(faultRate) ? pick(faults) : undefined,
  };
  return weather;
}

export type Weather = ReturnType<typeof weatherFrom>;
