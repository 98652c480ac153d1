import type { Collection, Filter } from 'mongodb';
import { type Deletion, groupBy, sumOf } from '#core';
import { FORGOTTEN_COLUMNS, memoryColumns } from '../remembered-rows.ts';
import type { Document } from './connection.ts';

const FORGOTTEN_FIELDS = Object.fromEntries(FORGOTTEN_COLUMNS.map((name) => [name, '' as const]));

/** The share of remembered ids that a scan still returns. They keep a page from reading without end. */
const SAMPLED_SHARE = 0.02;

/** Deletes, or replaces by what is to be remembered, with one statement for those that are alike. Returns the count. */
export async function deleteMessages<Item extends Deletion>(
  messages: Collection<Document>,
  items: Item[],
  filterOf: (alike: Item[]) => Filter<Document>,
): Promise<number> {
  const groups = groupBy(items, ({ remember }) => remember && JSON.stringify(remember));
  const counts = [...groups.values()].map(async (alike) => {
    const { remember } = alike[0] as Item;
    if (!remember) return (await messages.deleteMany(filterOf(alike))).deletedCount;
    const update = { $set: memoryColumns(remember), $unset: FORGOTTEN_FIELDS };
    return (await messages.updateMany(filterOf(alike), update)).matchedCount;
  });
  return sumOf(await Promise.all(counts), (count) => count);
}

/** A scan's stage, which leaves most of the ids that are remembered until this time on the server. */
export const passingOverRemembered = (untilMs: number): object => ({
  $match: {
    $or: [{ remembered_until: { $not: { $gte: untilMs } } }, { $sampleRate: SAMPLED_SHARE }],
  },
});
