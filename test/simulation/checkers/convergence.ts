/** Promise 5: once faults stop, cache and storage agree unaided, and every message can be pulled. */
import { isDeepStrictEqual } from 'node:util';
import { FOREVER_MS, rescheduledState, stampOf, sumOf } from '#core';
import { KEYS, LIMITED_QUEUE, QUEUES } from '../actors.ts';
import { LOG } from '../log-actors.ts';
import type { World } from '../world.ts';
import { demand } from './terms.ts';

/** Longer than any lease, lock, TTL or removal's grace in a run. */
const QUIET_MS = 15_000;

const essenceOf = (record) =>
  record && [
    record.generation,
    record.revision,
    record.expiresAtMs,
    stampOf(record.state),
    record.state.breakpoint,
  ];

/** Runs after everything else has ended. The timeout and unlock tasks get no part in it. */
export async function converge(world: World): Promise<void> {
  const { engines, timeline } = world;
  const configuration = {
    max_attempts: -1,
    dlq_max_bytes: -1,
    paused: false,
    max_in_flight: -1,
    rate_limit: -1,
  };
  await world.invoke('edit-queue', { ...LOG, configuration });
  // The first may finish a rebuild, and the second a pass that was already under way.
  for (let round = 0; round < 3; round++) {
    for (const task of ['recovery', 'ttl', 'max-elements', 'dead-letters']) {
      await timeline.sleep(QUIET_MS);
      const report = await world.invoke(task);
      demand(report?.done && report.failed === 0, 'A task did not finish without faults', {
        task,
        report,
      });
    }
  }

  // For the entries that the last round moved.
  await world.invoke('dead-letters');
  for (const checker of world.checkers) await checker.converged?.();

  const stored = await engines.storage.readMessages(KEYS);
  const cached = await timeline.hold(engines.cache.entries.read(KEYS));
  demand(
    isDeepStrictEqual(stored.map(essenceOf), cached.map(essenceOf)),
    'Cache and storage disagree',
    { stored, cached },
  );

  demand(
    !stored.some((message) => message && rescheduledState(message).death),
    'A move was left undone',
    stored,
  );

  const tallies = await timeline.hold(engines.cache.tallies.readTallies(false));
  const depth = sumOf(tallies, ({ ready, leased, locked }) => ready + leased + locked);
  const oldest = Math.min(...tallies.map(({ oldestAtMs }) => oldestAtMs ?? Infinity));
  const isMeasured =
    depth === stored.filter(Boolean).length &&
    oldest === Math.min(...cached.map((entry) => entry?.state.usedAtMs ?? Infinity));
  demand(isMeasured, 'The gauges are wrong', { tallies, cached });

  const pulled = await world.invoke('pull', { ...LOG, amount: 100 });
  for (const queue of QUEUES) {
    const expected = stored.filter((message) => message?.queue === queue);
    const { count } = await world.invoke('count', { queue });
    const messages = pulled.messages.filter((message) => message.queue === queue);
    const isAll = isDeepStrictEqual(
      messages.map(({ string_payload }) => string_payload).sort(),
      expected
        .filter((message) => rescheduledState(message).lockedUntilMs !== FOREVER_MS)
        .map(({ content }) => JSON.parse(content.string_payload))
        .sort(),
    );
    demand(isAll && count === expected.length, 'Not every message is counted and deliverable', {
      expected,
      messages,
      count,
    });
  }

  const { configuration: own } = await world.invoke('get-queue', { queue: LIMITED_QUEUE });
  const { count } = await world.invoke('count', { queue: LIMITED_QUEUE });
  demand(count <= (own.max_elements || Infinity), "A queue's settings were lost", {
    own,
    count,
  });
}
