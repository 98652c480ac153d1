import { UNSET } from '#contract';
import { type Addition, INITIAL_STATE, type MessageRecord, type State } from '#core';

export const NOW = 1_800_000_000_000;

export const stateOf = (fields: Partial<State> = {}): State => ({
  ...INITIAL_STATE,
  score: 1,
  usedAtMs: NOW,
  ...fields,
});

const common = (id: string) => ({
  queue: 'q',
  id,
  generation: 'g1',
  addedAtMs: NOW,
  expiresAtMs: null,
  state: stateOf(),
});

export const recordOf = (id: string, fields: Partial<MessageRecord> = {}): MessageRecord => ({
  ...common(id),
  revision: 1,
  contentBytes: 0,
  contentHash: '_._._._',
  reschedule: null,
  ...fields,
});

export const additionOf = (id: string, fields: Partial<Addition> = {}): Addition => ({
  ...common(id),
  content: {},
  ...fields,
});

/** Names that a careless engine would take for a number, a pattern, an operator or a separator. */
export const AWKWARD_NAMES = [
  ...['123', 'null', 'true', '1e3', ' ', '{a}', '}{', '*', '$gt', 'a.b', 'a:b', '::', '%s%d'],
  ...['"', "'", '\\', '__proto__', '(', 'é', '\u{1F600}', '\uFFFD', '\u2028'],
];

export const AWKWARD_TEXT = 'tab\t newline\n nul\0 "quoted" \\ lone\ud800 \u{1F600} %s';

export const AWKWARD_SCORES = [
  0,
  5e-324,
  1e-200,
  0.1,
  1 / 3,
  1_800_000_000_000.001,
  2 ** 53 - 1,
  2 ** 53,
];

export const settingsOf = (name: string, version: number, values = {}, level = 'queue') => ({
  level,
  name,
  version,
  values: { ...UNSET, ...values },
});
