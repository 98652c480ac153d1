import { prefixOf } from '#contract/prefix';
import { type Configuration, deckard, type Scope } from '../service.ts';

export interface Levels {
  own: Configuration;
  /** The settings of the queue's prefix. A prefix inherits none. */
  inherited?: Configuration;
}

export async function readLevels(scope: Scope, signal: AbortSignal): Promise<Levels> {
  const read = async (level: Scope): Promise<Configuration> =>
    (await deckard.getQueue(level, { signal })).configuration;
  const [own, inherited] = await Promise.all([
    read(scope),
    'queue' in scope ? read({ queuePrefix: prefixOf(scope.queue) }) : undefined,
  ]);
  return { own, inherited };
}
