import type { RequestOf } from '#client';
import { isOutage } from '#client/errors';
import { prefixOf } from '#contract/prefix';
import { type Configuration, deckard, type Scope } from '../service.ts';

export interface Levels {
  own: Configuration;
  /** The settings of the queue's prefix. A prefix inherits none. */
  inherited?: Configuration;
}

/** An edit that failed may be in storage, which is shown, and not in the cache, which pulls go by. */
const inDoubt = new Set<string>();

export async function editSettings(
  scope: Scope,
  configuration: RequestOf<'edit-queue'>['configuration'],
): Promise<void> {
  try {
    await deckard.editQueue({ ...scope, configuration });
    inDoubt.delete(JSON.stringify(scope));
  } catch (error) {
    if (isOutage(error)) inDoubt.add(JSON.stringify(scope));
    throw error;
  }
}

export const putInForce = (scope: Scope): Promise<void> => editSettings(scope, {});

export async function readLevels(scope: Scope, signal: AbortSignal): Promise<Levels> {
  async function read(level: Scope): Promise<Configuration> {
    if (inDoubt.has(JSON.stringify(level))) await putInForce(level);
    return (await deckard.getQueue(level, { signal })).configuration;
  }
  const [own, inherited] = await Promise.all([
    read(scope),
    'queue' in scope ? read({ queuePrefix: prefixOf(scope.queue) }) : undefined,
  ]);
  return { own, inherited };
}
