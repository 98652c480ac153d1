import {
  DEFAULT_BACKOFF_MAX_MS,
  DEFAULT_RATE_WINDOW_MS,
  FOREVER_MS,
  MAX_DETAILS,
  MAX_TALLIED_PREFIXES,
  NEVER_EXPIRES_RANK,
  OTHER,
  PLANNING_SETTINGS,
  REMOVAL_GRACE_MS,
  REPLY_OVERHEAD_BYTES,
  SPARE_RECLAIMS,
  STAMP_LENGTH,
  STEP_LIMIT,
  TALLY_IDLE_MS,
  TIMEOUT_REASON,
  TRAIL_STEPS,
} from '#core';
import { CACHED_SETTINGS } from './codec.ts';
import { luaFile } from './lua-files.ts';

export type ScriptName =
  | 'adopt'
  | 'census'
  | 'claim-dying'
  | 'condemn'
  | 'configure'
  | 'count'
  | 'drop'
  | 'due-queues'
  | 'entries-after'
  | 'entries-of'
  | 'evict'
  | 'extend'
  | 'hold'
  | 'index'
  | 'lease'
  | 'log-prefixes'
  | 'next-turns'
  | 'queue-names'
  | 'read'
  | 'read-tallies'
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
  | 'take-due-logs'
  | 'tally';

const luaList = (names: readonly string[]): string => `{ '${names.join("', '")}' }`;

/** Core's constants become Lua locals, so that each is written once. */
const CONSTANTS = {
  DEFAULT_BACKOFF_MAX_MS,
  DEFAULT_RATE_WINDOW_MS,
  FOREVER_MS,
  MAX_DETAILS,
  MAX_TALLIED_PREFIXES,
  NEVER_EXPIRES_RANK,
  TALLY_IDLE_MS,
  REMOVAL_GRACE_MS,
  REPLY_OVERHEAD_BYTES,
  SPARE_RECLAIMS,
  STAMP_LENGTH,
  STEP_LIMIT,
  TRAIL_STEPS,
  OTHER: `'${OTHER}'`,
  SETTING_NAMES: luaList(CACHED_SETTINGS),
  PLANNING_SETTINGS: luaList(PLANNING_SETTINGS),
  TIMEOUT_REASON: `'${JSON.stringify(TIMEOUT_REASON)}'`,
};

/** Each builds on those before it. */
const LIBRARY = 'call settings entry queue flow summary turns ages tally shard'
  .split(' ')
  .map((name) => `lib/${name}`);

export function scriptSource(name: ScriptName): string {
  const constants = Object.entries(CONSTANTS).map(([key, value]) => `local ${key} = ${value}`);
  return [...constants, ...LIBRARY.map(luaFile), luaFile(name)].join('\n');
}
