/** A pull's turns over some queues. Mirrors lease.lua, without its care for the count of commands. */
import { prefixOf } from '#contract';
import {
  type Entry,
  FOREVER_MS,
  isExpired,
  type Leased,
  type LeaseRequest,
  type Reclaimed,
  replyBytes,
  SPARE_RECLAIMS,
  STEP_LIMIT,
  zip,
} from '#core';
import type { Contents, Opened } from './contents.ts';
import { leased } from './transitions.ts';

export const orNever = (atMs: number): number | null => (atMs === FOREVER_MS ? null : atMs);

export function lease(contents: Contents, request: LeaseRequest, nowMs: number): Leased {
  const { from } = request;
  const turns = typeof from === 'string' ? [{ queue: from, ticket: undefined }] : from.queues;
  const opened = turns.map(({ queue, ticket }) => ({ ...contents.open(queue, nowMs), ticket }));
  let taken: Taken = { entries: [], stoppedBy: 'settings' };
  let reclaimed: Reclaimed[] = [];
  const epoch = contents.openRebuild(request.lease)?.epoch ?? null;
  if (epoch === null || epoch === request.loadedIn) {
    const leases = takeBack(opened, 'leased', request.stamp);
    reclaimed = zip(leases, takeBack(opened, 'locked', request.stamp)).flat();
    taken = takeTurns(contents, opened, request);
    const isEmpty = taken.entries.length === 0 && taken.stoppedBy === null;
    if (isEmpty && request.countsIfEmpty && contents.recovered)
      opened[0]?.queue.count('empty_pull');
    for (const each of opened) contents.commit(each);
  }
  const times = opened.map(({ queue, moment }) => queue.nextDueAtMs(moment));
  if (typeof from !== 'string') {
    times.push(contents.lines.nextDueAtMs(prefixOf(turns[0]?.queue as string)));
  }
  const nextDueAtMs = orNever(Math.min(...times));
  const spent = reclaimed.flatMap((each) => each.spent);
  const takenBack = reclaimed.flatMap((each) => each.takenBack);
  return { ...taken, spent, takenBack, nowMs, nextDueAtMs, epoch, recovered: contents.recovered };
}

type Taken = Pick<Leased, 'entries' | 'stoppedBy'>;

function takeBack(opened: Opened[], phase: 'leased' | 'locked', stamp: string): Reclaimed[] {
  let left = STEP_LIMIT;
  return opened.map(({ queue, moment }) => {
    const reclaimed = queue.reclaim(phase, stamp, moment, Math.max(left, SPARE_RECLAIMS));
    left -= reclaimed.takenBack.length;
    return reclaimed;
  });
}

function takeTurns(contents: Contents, opened: Opened[], request: LeaseRequest): Taken {
  const { from, minScore, maxScore } = request;
  const entries: Entry[] = [];
  let bytes = 0;
  let expired = 0;
  let waiting = opened.filter(({ queue, moment }) => queue.hasReady && queue.allowance(moment) > 0);
  while (waiting.length > 0) {
    const staying: Opened[] = [];
    for (const turn of waiting) {
      const { queue, moment } = turn;
      let entry = queue.firstReady(minScore, maxScore);
      while (entry && isExpired(entry, moment.nowMs)) {
        queue.put(entry.id, { ...entry, phase: 'removing', dueAtMs: moment.nowMs });
        entry = ++expired < STEP_LIMIT ? queue.firstReady(minScore, maxScore) : undefined;
      }
      bytes += entry ? replyBytes(entry) : 0;
      if (entry && bytes > request.maxBytes && entries.length > 0)
        return { entries, stoppedBy: 'bytes' };
      if (expired === STEP_LIMIT) return { entries, stoppedBy: 'expired' };
      if (!entry) continue;

      if (typeof from !== 'string') turn.ticket = contents.lines.newTicket();
      const delivery = leased(entry, request.lease, moment.nowMs + request.leaseMs);
      queue.put(entry.id, delivery);
      queue.flow.charge(1, moment);
      if (entries.push(delivery) === request.amount) return { entries, stoppedBy: null };
      if (queue.allowance(moment) > 0) staying.push(turn);
    }
    waiting = typeof from === 'string' || from.isAll ? staying : [];
  }
  return { entries, stoppedBy: null };
}
