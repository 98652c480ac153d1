/** Shorthands for the dead-letter log of the prefix "q". */
import { claimOf, numbered, type Service } from './service.ts';

export async function withLog(service: Service, configuration = {}) {
  const { call, add, pull } = service;
  const dlq = (name: string, request = {}) =>
    call(`dlq/${name}`, { queue_prefix: 'q', ...request });
  const configure = (changes) => call('edit-queue', { queue_prefix: 'q', configuration: changes });
  await configure(configuration);
  let made = 0;
  const entries = async (request = {}) => (await dlq('read', { amount: 1000, ...request })).entries;

  /** Adds and pulls this many messages, whose ids are all as long, and go on from the last call's. */
  async function deliveries(count: number, fields = {}) {
    const idOf = () => `d${String(++made).padStart(4, '0')}`;
    await add(...numbered(count, () => ({ id: idOf(), ...fields })));
    return pull({ amount: count, queue: fields.queue ?? 'q' });
  }

  return {
    ...service,
    dlq,
    configure,
    entries,
    deliveries,
    stats: () => dlq('stats'),
    positions: async (request = {}) => (await entries(request)).map(({ position }) => position),
    async kill(count: number, fields = {}, nack = {}) {
      const held = await deliveries(count, fields);
      const messages = held.map((each) => ({ ...claimOf(each), dead_letter: true, ...nack }));
      return (await call('nack-batch', { messages })).results;
    },
    async openReader(reader: string, request = {}) {
      const { token, position } = await dlq('open', { reader, ...request });
      const commit = (to: number, more = {}) => dlq('commit', { token, position: to, ...more });
      return { token, position, commit };
    },
    /** The positions up to 100 that storage holds anything at. */
    async stored() {
      const all = Array.from({ length: 100 }, (_, index) => index + 1);
      return (await service.context.storage.slots.read('q', all)).flatMap(
        (slot) => slot?.position ?? [],
      );
    },
  };
}

export const CLEANING = { clean_consumed: true };

export const cleaned = (segments: number, events: number) => ({
  cleaned_segments: segments,
  cleaned_events: events,
});
