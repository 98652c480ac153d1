/**
 * An entry as one line of text: the fields that every entry has, in fixed places, and then `name=JSON`
 * for each other one that has left its initial value. Whoever rewrites a line keeps the names that it
 * does not know, so a new field needs no new layout.
 */
import {
  type Entry,
  type FieldKind,
  fieldsBeyond,
  INITIAL_STATE,
  type MessageRecord,
  STATE_FIELDS,
} from '#core';

export interface LineField {
  name: string;
  kind: FieldKind;
  initial?: unknown;
  isOfState?: boolean;
}

/** Starts the name of a field that belongs to the state, and so goes to storage with it. */
export const STATE_MARK = '.';

const FIELDS: Record<string, Omit<LineField, 'name'>> = {
  phase: { kind: 'word' },
  dueAtMs: { kind: 'integer' },
  generation: { kind: 'word' },
  revision: { kind: 'integer' },
  addedAtMs: { kind: 'integer' },
  /** 0 is never. */
  expiresAtMs: { kind: 'integer' },
  contentBytes: { kind: 'integer' },
  reschedule: { kind: 'json', initial: null },
  extras: { kind: 'json', initial: null },
  remember: { kind: 'json', initial: null },
  /** Only scripts use this: the end of the lease that a mark for removal interrupted. */
  leasedUntilMs: { kind: 'integer', initial: 0 },
  /** Only scripts use this: 1 if the TTL task found it expired under a lease, and will wait for that. */
  expiredInLease: { kind: 'integer', initial: 0 },
  ...Object.fromEntries(
    Object.entries(STATE_FIELDS).map(([name, field]) => [name, { ...field, isOfState: true }]),
  ),
};

/** Part of the key layout. The five that a lease changes come first, so that it need not read the rest. */
const FIXED_NAMES = new Set(
  `phase dueAtMs lease settledAs attempt score expiresAtMs contentBytes generation revision addedAtMs
   usedAtMs version trail lockedUntilMs acks nacks consecutiveAcks consecutiveNacks`.split(/\s+/),
);

const fieldNamed = (name: string): LineField => ({ name, ...FIELDS[name] }) as LineField;

export const FIXED_FIELDS = [...FIXED_NAMES].map(fieldNamed);
export const NAMED_FIELDS = Object.keys(FIELDS)
  .filter((name) => !FIXED_NAMES.has(name))
  .map(fieldNamed);

type Values = Record<string, unknown>;

/** As a ready entry: the script decides by its own clock whether it is locked. */
export function encodeRecord(record: MessageRecord): string {
  const { state, reschedule, extras } = record;
  let text = 'ready\t0';
  for (const { name, isOfState } of FIXED_FIELDS.slice(2))
    text += `\t${Reflect.get(isOfState ? state : record, name) ?? 0}`;
  if (reschedule) text += `\treschedule=${JSON.stringify(reschedule)}`;
  if (extras) text += `\textras=${JSON.stringify(extras)}`;
  for (const [name, value] of fieldsBeyond(FIXED_NAMES, state))
    text += `\t${STATE_MARK}${name}=${JSON.stringify(value)}`;
  return text;
}

export function decodeEntry(queue: string, id: string, text: string): Entry {
  const state: Values = { ...INITIAL_STATE };
  const entry: Values = { queue, id, reschedule: null, state };
  const values = text.split('\t');
  FIXED_FIELDS.forEach(({ name, kind, isOfState }, index) => {
    (isOfState ? state : entry)[name] = kind === 'word' ? values[index] : Number(values[index]);
  });
  entry.expiresAtMs ||= null;
  // A copy, since a slice this long would keep the whole of a reply of wide entries in memory.
  state.trail = JSON.parse(`"${state.trail}"`);
  for (const named of values.slice(FIXED_FIELDS.length)) {
    const name = named.slice(0, named.indexOf('='));
    const value: unknown = JSON.parse(named.slice(name.length + 1));
    if (name.startsWith(STATE_MARK)) state[name.slice(1)] = value;
    else if (FIELDS[name]?.kind === 'json') entry[name] = value;
  }
  return entry as object as Entry;
}
