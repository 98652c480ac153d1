import {
  FOREVER_MS,
  NEVER_EXPIRES_RANK,
  REMOVAL_GRACE_MS,
  REPLY_OVERHEAD_BYTES,
  STAMP_LENGTH,
  STEP_LIMIT,
  TIMEOUT_REASON,
  TRAIL_STEPS,
} from '#core';
import { CACHED_SETTINGS } from './codec.ts';
import { luaFile } from './lua-files.ts';

export type ScriptName =
  | 'adopt'
  | 'claim-dying'
  | 'condemn'
  | 'configure'
  | 'count'
  | 'drop'
  | 'due-queues'
  | 'entries-of'
  | 'evict'
  | 'extend'
  | 'hold'
  | 'index'
  | 'lease'
  | 'queue-names'
  | 'read'
  | 'rebuild-finish'
  | 'rebuild-next'
  | 'reclaim'
  | 'release'
  | 'replan'
  | 'schedule-logs'
  | 'settle'
  | 'spread-swap'
  | 'swap-patrol'
  | 'sweep'
  | 'take-due-logs';

/** Core's constants become Lua locals, so that each is written once. */
const CONSTANTS = {
  FOREVER_MS,
  NEVER_EXPIRES_RANK,
  REMOVAL_GRACE_MS,
  REPLY_OVERHEAD_BYTES,
  STAMP_LENGTH,
  STEP_LIMIT,
  TRAIL_STEPS,
  SETTING_NAMES: `{ ${CACHED_SETTINGS.map((name) => `'${name}'`).join(', ')} }`,
  TIMEOUT_REASON: `'${JSON.stringify(TIMEOUT_REASON)}'`,
};

/** Each builds on those before it. */
const LIBRARY = ['lib/call', 'lib/settings', 'lib/entry', 'lib/queue', 'lib/shard'];

export function scriptSource(name: ScriptName): string {
  const constants = Object.entries(CONSTANTS).map(([key, value]) => `local ${key} = ${value}`);
  return [...constants, ...LIBRARY.map(luaFile), luaFile(name)].join('\n');
}
