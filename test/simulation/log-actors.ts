/** Who acts on the dead-letter log. */
import { PREFIX, type Turn } from './actors.ts';

export const LOG = { queue_prefix: PREFIX };

/** Reads on from its saved position, and sometimes dies with its lease. */
export const reader: Turn = async (world) => {
  const { pick, between, happens } = world.chance;
  const request = {
    reader: pick(world.weather.readerNames),
    clean_consumed: happens(0.7),
    lease_ms: pick([200, 2000]),
  };
  const opened = await world.invoke('dlq/open', { ...LOG, ...request });
  for (let after = opened?.position; after !== undefined && !world.weather.isCalm; ) {
    const page = await world.invoke('dlq/read', { ...LOG, after, amount: between(1, 5) });
    if (!page || happens(0.05)) return;
    const close = happens(0.2);
    const reply = await world.invoke('dlq/commit', {
      ...LOG,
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
  const { tail } = await world.engines.storage.ledgers.read(PREFIX);
  const positions = [1, 2].map(() => Math.max(0, tail - between(-1, 3)));
  const configure = () =>
    world.invoke('edit-queue', {
      ...LOG,
      configuration: {
        max_attempts: pick([-1, 1, 2, 3]),
        on_max_attempts: pick(['dead_letter', 'dead_letter', 'dead_letter', 'park']),
        dlq_segment_entries: between(1, 3),
        dlq_max_bytes: pick([-1, -1, 700, 2500]),
        dlq_retain_ms: pick([-1, -1, -1, 3000]),
        dlq_full_policy: pick(['hold', 'hold', 'drop_newer', 'drop_older']),
      },
    });
  await pick([
    configure,
    configure,
    () => world.invoke('dlq/redrive', { ...LOG, positions, spread_ms: 100 }),
    () => world.invoke('dlq/redrive', { ...LOG, amount: 2 }),
    () => world.invoke('dlq/delete', { ...LOG, positions }),
    () => world.invoke('dlq/delete-reader', { ...LOG, reader: pick(world.weather.readerNames) }),
  ])();
  await world.timeline.sleep(between(0, 1000));
};
