import * as z from 'zod/mini';
import { CronError, timetableOf } from './cron.ts';
import * as field from './fields.ts';
import { excludes, fields, optional, rule } from './fields.ts';
import { LIMITS } from './limits.ts';
import { canonicalSchedule, type GivenSchedule } from './schedule.ts';

const text = (maxBytes: number): z.ZodMiniString => z.string().check(field.atMostBytes(maxBytes));

const FIRES = z.check<GivenSchedule>(({ value, issues }) => {
  const schedule = canonicalSchedule(value);
  try {
    if (schedule && 'cron' in schedule) timetableOf(schedule);
  } catch (error) {
    if (!(error instanceof CronError)) throw error;
    issues.push({ code: 'custom', input: value, message: error.message, path: [error.field] });
  }
});

export const schedule = fields({
  every_ms: optional('A fixed rate: one slot in each such time.', field.milliseconds),
  anchor_at_ms: optional('With every_ms: the time of any one slot. Default 0.', field.time),
  cron: optional('Or the times of this five-field expression.', text(LIMITS.cronBytes)),
  time_zone: optional('With cron: an IANA zone. Default UTC.', text(LIMITS.timeZoneBytes)),
  jitter_ms: optional(
    "Moves all of the message's slots later by one amount below this, fixed by its queue and id.",
    field.milliseconds,
  ),
}).check(
  ...excludes('cron', 'every_ms'),
  rule(
    'time_zone',
    'is for cron, which is not given',
    ({ cron, time_zone }) => !time_zone || !!cron,
  ),
  rule(
    'every_ms',
    'must be above 0, or cron given in its place; {} clears a schedule',
    (given) => Boolean(given.every_ms || given.cron) || Object.keys(given).length === 0,
  ),
  rule('anchor_at_ms', 'is for every_ms, not cron', (given) => !(given.anchor_at_ms && given.cron)),
  FIRES,
);
