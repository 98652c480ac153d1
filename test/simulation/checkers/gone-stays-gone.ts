/** Promise 3: only an add, an import, a restore or a redrive brings a removed message back. */
import { type Checker, demand, type Operation } from '../checker.ts';
import type { World } from '../world.ts';
import { claimsOf, generationOf } from './requests.ts';

const CREATING = ['add', 'import', 'restore', 'dlq/redrive'];

export function goneStaysGone({ timeline, engines }: World): Checker {
  const deletedAtTick = new Map<string, number>();
  /** The generations that have had each payload: a redrive gives it to another. */
  const contents = new Map<string, string[]>();
  /** By generation: who last put it into the cache although storage no longer had it. */
  const indexedAfterDelete = new Map<string, { record: object; operation: Operation }>();

  return {
    storageChanged({ name, before, after }) {
      demand(before || name === 'put', 'Something other than an add stored a message', after);
      if (!after) return void deletedAtTick.set(before.generation, timeline.tick);
      const payload = JSON.parse(after.content.string_payload);
      contents.set(payload, [...(contents.get(payload) ?? []), after.generation]);
    },

    cacheCalled({ operation, name, args, result }) {
      for (const [index, record] of name === 'index' ? args[0].entries() : []) {
        if (!result.outcomes[index].applied || !deletedAtTick.has(record.generation)) continue;
        indexedAfterDelete.set(record.generation, { record, operation });
      }
    },

    cacheLost({ affects }) {
      for (const [generation, { record }] of indexedAfterDelete)
        if (affects(record.queue)) indexedAfterDelete.delete(generation);
    },

    completed(operation) {
      // An add that races a removal does not look again: that would cost every add a read.
      if (operation.metFault || CREATING.includes(operation.name)) return;
      for (const { record } of [...indexedAfterDelete.values()].filter(
        (each) => each.operation === operation,
      )) {
        const entry = engines.redis.entryOf(record);
        demand(
          entry?.generation !== record.generation || entry.phase === 'removing',
          'Recovery brought back a removed message',
          record,
        );
      }
    },

    answered(operation, reply) {
      const seen = reply?.messages ?? (reply?.found ? [reply.message] : []);
      for (const message of operation.name === 'restore' ? [] : seen) {
        const generations = contents.get(message.string_payload);
        demand(
          !generations.every((generation) => deletedAtTick.get(generation) < operation.startTick),
          'A removed message was returned',
          message,
        );
        demand(
          !message.receipt || generations.includes(generationOf(message)),
          'A delivery has the content of another message with its id',
          message,
        );
      }
      for (const claim of claimsOf(operation, reply)) {
        const saysRemoved = claim.result?.removal_response?.storage_removed === 1;
        demand(
          !saysRemoved || deletedAtTick.has(generationOf(claim)),
          'A removal was reported and not made',
          claim,
        );
      }
    },
  };
}
