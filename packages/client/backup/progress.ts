/**
 * How far a backup has been restored, kept in the deployment's bookmarks, so that a repeat brings back
 * nothing that has been finished since. A backup has one for restores of all of it, and one for each
 * prefix that was restored by itself: a bookmark belongs to its token's prefixes, so they cannot share one.
 */
import { hash } from 'node:crypto';
import pMap from 'p-map';
import type { Connection } from '../connection.ts';
import { hasCode } from '../errors.ts';
import type { Backup } from './reading.ts';
import type { RestoreOptions } from './types.ts';

const CONCURRENT_READS = 16;

/** The step that follows all others. */
export const END = Number.MAX_SAFE_INTEGER;

/** Every step up to `step` is done. A restart begins a new round, which outdates the checkpoints of earlier ones. */
interface Checkpoint {
  round: number;
  step: number;
}

const NONE: Checkpoint = { round: 0, step: 0 };

/** Another token has restored this, and how far is not ours to see. */
const FOREIGN: Checkpoint = { round: 0, step: END };

const later = (one: Checkpoint, other: Checkpoint): Checkpoint =>
  (one.round - other.round || one.step - other.step) >= 0 ? one : other;

const isForeign = (error: unknown): boolean =>
  hasCode(error, 'permission_denied') && error.field === 'bookmark.name';

export interface Progress {
  isDone(prefix: string, step: number): boolean;
  save(step: number): Promise<void>;
}

export async function openProgress(
  connection: Connection,
  { digest, prefixes }: Backup,
  { queuePrefix, restart, signal, retries, timeoutMs }: RestoreOptions,
): Promise<Progress> {
  /** The name starts with the version of the bookmark's format. */
  const nameOf = (prefix = ''): string => `restore-v1-${hash('sha256', `${digest} ${prefix}`)}`;

  async function read(prefix?: string): Promise<Checkpoint> {
    const request = { messages: [], bookmark: { name: nameOf(prefix) } };
    try {
      const { place } = await connection.call('import', request, { signal, retries, timeoutMs });
      return place ? JSON.parse(place) : NONE;
    } catch (error) {
      if (isForeign(error)) return FOREIGN;
      throw error;
    }
  }

  const whole = await read();
  const checkpoints = new Map(
    await pMap(prefixes, async (prefix) => [prefix, later(whole, await read(prefix))] as const, {
      concurrency: CONCURRENT_READS,
    }),
  );
  let own = checkpoints.get(queuePrefix as string) ?? whole;

  async function write(checkpoint: Checkpoint): Promise<void> {
    own = checkpoint;
    const bookmark = { name: nameOf(queuePrefix), place: JSON.stringify(checkpoint) };
    // No signal stops this: what has gone in must be known to the next run.
    await connection
      .call('import', { messages: [], bookmark }, { retries, timeoutMs })
      .catch((error: unknown) => {
        if (!isForeign(error)) throw error;
      });
  }

  if (restart) {
    await write({ round: [...checkpoints.values()].reduce(later, whole).round + 1, step: 0 });
    checkpoints.clear();
  }
  return {
    isDone: (prefix, step) => step <= (checkpoints.get(prefix) ?? NONE).step,
    save: async (step) => (step > own.step ? write({ ...own, step }) : undefined),
  };
}
