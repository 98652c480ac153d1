/** The times of cron expressions. A search takes a fifth of a millisecond or more, so answers are remembered. */
import { Cron, CronPattern } from 'croner';
import type { Calendar } from './schedule.ts';

const MAX_TIMETABLES = 2000;
const MAX_ANSWERS = 64;

/** croner would take a date for a single run, and `+` can make it search through centuries. */
const CRON_CHARACTERS = /^[\w@*?,/# -]+$/;

/** Any time will do to show that an expression fires, since it names no year. */
const SOME_TIME_MS = Date.UTC(2030, 0);

export class CronError extends Error {
  readonly field: 'cron' | 'time_zone';

  constructor(field: CronError['field'], message: string) {
    super(message);
    this.field = field;
  }
}

export class Timetable {
  readonly #cron: Cron;
  /** Each also answers for every time between its two. */
  readonly #answers: { afterMs: number; nextMs: number }[] = [];

  /** Throws a CronError. */
  constructor({ cron, time_zone }: Calendar) {
    const pattern = withListedMinutes(cron);
    // By the default rule, `30 1,2 * * *` would run twice in an hour that a clock change repeats.
    const options = { timezone: canonicalZone(time_zone), fixedTimeRule: 'no-wildcard' } as const;
    this.#cron = new Cron(pattern, options);
    // A search in vain takes far longer in a zone.
    if (!new Cron(pattern, { utcOffset: 0 }).nextRun(new Date(SOME_TIME_MS)))
      throw new CronError('cron', `"${cron}" never fires`);
  }

  /** Infinity if there is none. A batch that asks about many times should name the earliest, whose answer may serve all. */
  firstAfter(afterMs: number, earliestMs = afterMs): number {
    const nextMs = this.#search(earliestMs);
    return nextMs > afterMs ? nextMs : this.#search(afterMs);
  }

  #search(afterMs: number): number {
    const known = this.#answers.find((each) => each.afterMs <= afterMs && afterMs < each.nextMs);
    if (known) return known.nextMs;
    const nextMs = this.#cron.nextRun(new Date(afterMs))?.getTime() ?? Infinity;
    if (this.#answers.unshift({ afterMs, nextMs }) > MAX_ANSWERS) this.#answers.pop();
    return nextMs;
  }
}

/** Refusals are kept too: an add that skips what is wrong may repeat one thousands of times. */
const timetables = new Map<string, Timetable | CronError>();

export function timetableOf(calendar: Calendar): Timetable {
  const key = `${calendar.time_zone}\n${calendar.cron}`;
  const timetable = timetables.get(key) ?? timetableOrRefusal(calendar);
  if (timetables.size > MAX_TIMETABLES) timetables.clear();
  timetables.set(key, timetable);
  if (timetable instanceof CronError) throw timetable;
  return timetable;
}

function timetableOrRefusal(calendar: Calendar): Timetable | CronError {
  try {
    return new Timetable(calendar);
  } catch (error) {
    if (error instanceof CronError) return error;
    throw error;
  }
}

/** At a clock change croner goes by whether a wildcard is in the minutes or the hours. Only the hours should count. */
function withListedMinutes(cron: string): string {
  const wrong = (why: string): CronError =>
    new CronError('cron', `${JSON.stringify(cron)} is not a cron expression: ${why}`);
  if (!CRON_CHARACTERS.test(cron)) throw wrong('it holds a character that none may');
  if (!cron.startsWith('@') && cron.split(' ').length !== 5)
    throw wrong('it needs five fields: minute, hour, day of month, month and day of week');
  try {
    const { minute } = new CronPattern(cron, undefined, { mode: '5-part' });
    return cron.replace(/^[^@ ]+/, minute.flatMap((isOn, each) => (isOn ? each : [])).join());
  } catch (error) {
    throw wrong((error as Error).message.replace(/^CronPattern: /, ''));
  }
}

/** croner keeps a formatter for each spelling of a zone, for ever. */
function canonicalZone(timeZone: string): string {
  try {
    // Only some versions of Node take an offset such as +02:00 for a zone.
    if (/^[a-z]/i.test(timeZone))
      return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {}
  throw new CronError(
    'time_zone',
    `${JSON.stringify(timeZone)} is not an IANA time zone, such as Europe/Paris`,
  );
}
