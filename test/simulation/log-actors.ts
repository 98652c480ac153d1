/** Who acts on the dead-letter logs. */
import type { Turn } from './actors.ts';

/** Reads on from its saved position, and sometimes dies with its lease. */
export const reader: Turn = async (world) => {
  const { pick, between, happens } = world.chance;
  const log = { queue_prefix: pick(world.conditions.prefixes) };
  const request = {
    reader: pick(world.conditions.readerNames),
    clean_consumed: happens(0.7),
    lease_ms: pick([200, 2000]),
  };
  const opened = await world.invoke('dlq/open', { ...log, ...request });
  for (let after = opened?.position; after !== undefined && !world.conditions.faultsHaveStopped; ) {
    const page = await world.invoke('dlq/read', { ...log, after, amount: between(1, 5) });
    if (!page || happens(0.05)) return;
    const close = happens(0.2);
    const reply = await world.invoke('dlq/commit', {
      ...log,
      token: opened.token,
      position: page.next,
      close,
    });
    after = reply && !close ? page.next : undefined;
    await world.timeline.sleep(between(0, 300));
  }
};

/** Configures, redrives and deletes. */
export const operator: Turn = async (world) => {
  const { pick, between } = world.chance;
  const log = { queue_prefix: pick(world.conditions.prefixes) };
  const { tail } = await world.engines.storage.ledgers.read(log.queue_prefix);
  const positions = [1, 2].map(() => Math.max(0, tail - between(-1, 3)));
  const configure = () =>
    world.invoke('edit-queue', {
      ...log,
      configuration: {
        max_attempts: pick([-1, 1, 2, 3]),
        on_max_attempts: pick(['next_slot', 'next_slot', 'dead_letter', 'park']),
        dlq_segment_entries: between(1, 3),
        dlq_max_bytes: pick([-1, -1, 700, 2500]),
        dlq_retain_ms: pick([-1, -1, -1, 3000]),
        dlq_full_policy: pick(['hold', 'hold', 'drop_newer', 'drop_older']),
      },
    });
  await pick([
    configure,
    configure,
    () => world.invoke('dlq/redrive', { ...log, positions, spread_ms: 100 }),
    () => world.invoke('dlq/redrive', { ...log, amount: 2 }),
    () => world.invoke('dlq/delete', { ...log, positions }),
    () => world.invoke(pick(['dlq/summary', 'dlq/stats']), log),
    () => world.invoke('dlq/delete-reader', { ...log, reader: pick(world.conditions.readerNames) }),
  ])();
  await world.timeline.sleep(between(0, 1000));
};
