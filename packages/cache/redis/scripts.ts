import {
  NEVER_EXPIRES_RANK,
  REMOVAL_GRACE_MS,
  REPLY_OVERHEAD_BYTES,
  STAMP_LENGTH,
  STEP_LIMIT,
  TRAIL_STEPS,
} from '#core';
import { luaFile } from './lua-files.ts';

export type ScriptName =
  | 'adopt'
  | 'condemn'
  | 'configure'
  | 'count'
  | 'drop'
  | 'due-queues'
  | 'entries-of'
  | 'evict'
  | 'extend'
  | 'index'
  | 'lease'
  | 'queue-names'
  | 'read'
  | 'rebuild-finish'
  | 'rebuild-next'
  | 'reclaim'
  | 'release'
  | 'settle'
  | 'swap-patrol'
  | 'sweep';

/** Core's numbers become Lua locals, so that each is written once. */
const CONSTANTS = {
  NEVER_EXPIRES_RANK,
  REMOVAL_GRACE_MS,
  REPLY_OVERHEAD_BYTES,
  STAMP_LENGTH,
  STEP_LIMIT,
  TRAIL_STEPS,
};

/** Each builds on those before it. */
const LIBRARY = ['lib/call', 'lib/entry', 'lib/queue', 'lib/shard'];

export function scriptSource(name: ScriptName): string {
  const constants = Object.entries(CONSTANTS).map(([key, value]) => `local ${key} = ${value}`);
  return [...constants, ...LIBRARY.map(luaFile), luaFile(name)].join('\n');
}
