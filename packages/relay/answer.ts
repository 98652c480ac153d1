/** What a relay's recipient says about a run. */
import { distance } from 'fastest-levenshtein';
import * as z from 'zod/mini';
import type { Answer } from '#client';
import { toCamelCase } from '#client/camel-case';
import * as field from '#contract/fields';
import { objectIn } from '#contract/json-object';
import { parsedBy } from '#contract/parse';
import { RunFailure } from './failure.ts';

const FIELDS = {
  verdict: z.optional(z.string()),
  after_ms: z.optional(field.milliseconds),
  score: z.optional(field.number),
  breakpoint: z.optional(field.breakpoint),
  reason: z.optional(field.reason),
  // The worker leaves out a code that is unfit, where a refusal would repeat the run.
  reason_code: z.optional(z.unknown()),
  lock_queue_ms: z.optional(field.milliseconds),
  lock_prefix_ms: z.optional(field.milliseconds),
};
const schema = field.fields(FIELDS);

const unreadable = (why: string): Error =>
  new RunFailure('unreadable_answer', `the answer cannot be read: ${why}`);

const bare = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');

/** The API's names for what an answer says in other words. */
const BORROWED = ['lock_ms', 'lock_until_ms', 'delay_ms', 'remove_message', 'dead_letter', 'park'];

/** Many ordinary words are near a shorter name than this. */
const DISTINCTIVE_LENGTH = 7;

/** Two swapped letters are two edits. */
const isNear = (name: string, known: string): boolean =>
  distance(name, known) <= (known.length < DISTINCTIVE_LENGTH ? 0 : 2);

/** An answer such as `{"ok": true}` just has no verdict. But a misspelt field must not be passed over. */
const isMeantForUs = (name: string): boolean =>
  Object.keys(FIELDS).some((known) => isNear(bare(name), bare(known))) ||
  BORROWED.some((known) => bare(name) === bare(known));

/** Throws an error that says why, and quotes no value. No text at all, or `null`, is as good as `{}`. */
export function readAnswer(text: string): Answer {
  const json = text.trim();
  const given = json === '' || json === 'null' ? {} : objectIn(json);
  if (!given) throw unreadable('it is not a JSON object');
  // A function that is written for API Gateway answers in this way.
  const status = Number(given.statusCode);
  if (status >= 300) throw new RunFailure(`http_${status}`, `the answer has statusCode ${status}`);
  if (given.statusCode && typeof given.body === 'string') return readAnswer(given.body);
  const meant = Object.entries(given).filter(([name]) => isMeantForUs(name));
  const parsed = parsedBy(schema, Object.fromEntries(meant));
  if (parsed instanceof Error) throw unreadable(parsed.message);
  // The worker checks the verdict and which fields go with it, and gives an empty verdict's to onReturn.
  return { verdict: undefined, ...toCamelCase(parsed) } as Answer;
}
