/** Groups reasons that differ only in ids, numbers and times. A pattern is a reason with a star in each such place. */
import { groupBy } from '../lists.ts';
import type { MessageRecord } from '../model/message.ts';

const ANY = '*';

/** An empty pattern would pass for no filter at all. */
const NO_REASON = '(no reason)';

const DAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)';
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)';
const DATE = String.raw`(?:${DAY},? )?(?:\d\d? ${MONTH}|${MONTH} \d\d?,?) \d{4}`;
const ADDRESS = String.raw`(?:https?:/|(?<![^\s"'(]))/[^\s"']*[^\s"'.,:;)]`;
const LETTERS = String.raw`[\p{L}\p{N}*]+`;
const WORD = String.raw`${LETTERS}(?:(?:[-_.@]+|(?<=\d)[:,](?=\d))${LETTERS})*`;
const TOKEN = new RegExp(`(${DATE}|${ADDRESS}|${WORD})`, 'u');

/** Besides what has a digit: an address, a hash, and a random id after its kind, as in `cus_NffrFeUfNV`. */
const VARIES = /[\p{N}*@/]|^[a-f]{8,}$|^[a-z]+_(?=.*[a-z])(?=.*[A-Z])[A-Za-z]{8,}$/u;

/** A shorter id may well be an ordinary word of the reason. */
const SHORTEST_NAME = 3;

/** Such as 503, S3 or HTTP_404. */
const SHORT_NUMBER = /^[\p{L}_-]*\d{1,3}$/u;
const TIME_UNIT = /^ (?:ms|s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|days?)\b/;

/** Short numbers are codes while there are this few different ones in a place. More are ids or counts. */
const MAX_CODES = 5;
const MAX_STATUSES = 30;
const STATUS = /^[1-5]\d\d$/;

export interface ParsedReason {
  reason: string;
  /** Around the values, so there is one more of these. */
  texts: string[];
  /** A star, for one that no pattern keeps. */
  values: string[];
}

export function parseReason({ queue, id, state }: MessageRecord): ParsedReason {
  const reason = state.death?.reason ?? '';
  const ownNames = [id, queue, queue.split('::').at(-1)];
  const isOwnName = (token: string): boolean =>
    token.length >= SHORTEST_NAME && ownNames.includes(token);
  const [first = '', ...pieces] = (reason || NO_REASON).split(TOKEN);
  const parsed: ParsedReason = { reason, texts: [first], values: [] };
  for (let index = 0; index < pieces.length; index += 2) {
    const [token = '', gap = '', next = ''] = pieces.slice(index, index + 3);
    if (VARIES.test(token) || isOwnName(token)) {
      parsed.values.push(SHORT_NUMBER.test(token) && !TIME_UNIT.test(gap + next) ? token : ANY);
      parsed.texts.push(gap);
    } else {
      parsed.texts.push(parsed.texts.pop() + token + gap);
    }
  }
  return parsed;
}

export function hasPattern({ texts, values }: ParsedReason, pattern: string): boolean {
  let at = 0;
  function pass(text: string): boolean {
    const isNext = pattern.startsWith(text, at);
    if (isNext) at += text.length;
    return isNext;
  }
  const isPassed = texts.every((text, place) => {
    const value = values[place];
    return pass(text) && (value === undefined || pass(ANY) || pass(value));
  });
  return isPassed && at === pattern.length;
}

/** No reason has two of these patterns, so a pattern's count is what it selects. */
export function byPattern(reasons: ParsedReason[]): [pattern: string, reasons: ParsedReason[]][] {
  return [...groupBy(reasons, ({ texts }) => texts.join(ANY)).values()].flatMap((alike) => {
    const kept = (alike[0] as ParsedReason).values.map((_, place) =>
      areCodes(alike.map(({ values }) => values[place] as string)),
    );
    const patternOf = ({ texts, values }: ParsedReason): string =>
      texts.reduce(
        (pattern, text, next) => pattern + (kept[next - 1] ? values[next - 1] : ANY) + text,
      );
    return [...groupBy(alike, patternOf)];
  });
}

function areCodes(values: string[]): boolean {
  const different = [...new Set(values)];
  if (different.includes(ANY)) return false;
  const recur = 2 * different.length <= values.length;
  if (different.length <= MAX_CODES) return recur || different.every((value) => /^\d/.test(value));
  return (
    recur && different.length <= MAX_STATUSES && different.every((value) => STATUS.test(value))
  );
}
