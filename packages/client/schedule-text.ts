import { formatExactDuration } from '#contract/durations';
import type { Message } from './types.ts';

export function scheduleText({ schedule }: Pick<Message, 'schedule'>): string {
  if (!schedule) return '';
  const jitter = schedule.jitterMs ? `, up to ${formatExactDuration(schedule.jitterMs)} later` : '';
  if ('cron' in schedule) return `${schedule.cron} in ${schedule.timeZone}${jitter}`;
  const anchor = schedule.anchorAtMs ? ` from ${new Date(schedule.anchorAtMs).toISOString()}` : '';
  return `every ${formatExactDuration(schedule.everyMs)}${anchor}${jitter}`;
}
