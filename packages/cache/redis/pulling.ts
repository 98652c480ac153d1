/** The two scripts of a pull. */
import {
  type Entry,
  FOREVER_MS,
  type Leased,
  type LeaseRequest,
  type Outlook,
  type Turns,
} from '#core';
import { decodeEntries, line } from './codec.ts';
import type { Shards } from './shards.ts';

function outlookOf([recovered, nowMs, nextDueAtMs]: string[]): Outlook {
  return {
    recovered: recovered === '1',
    nowMs: Number(nowMs),
    nextDueAtMs: Number(nextDueAtMs) === FOREVER_MS ? null : Number(nextDueAtMs),
  };
}

export async function nextTurns(
  shards: Shards,
  prefix: string,
  limit: number,
): Promise<Turns & Outlook> {
  const [header = '', ...lines] = await shards.onQueue('next-turns', prefix, line(limit));
  const fields = header.split('\t');
  const queues = lines.map((each) => {
    const [queue = '', ticket] = each.split('\t');
    return { queue, ticket: Number(ticket) };
  });
  return { ...outlookOf(fields), queues, isAll: fields[3] === '1' };
}

export async function lease(shards: Shards, request: LeaseRequest): Promise<Leased> {
  const { from, amount, minScore, maxScore, leaseMs, lease, stamp, maxBytes } = request;
  const isOwn = typeof from === 'string';
  const queues: [name: string, item: string][] = isOwn
    ? [[from, '']]
    : from.queues.map(({ queue, ticket }) => [queue, line(ticket)]);
  const nameOf = (number: number): string => queues[number - 1]?.[0] as string;
  const rounds = isOwn ? 'own' : from.isAll ? 'many' : 'one';
  const parameters = line(amount, minScore, maxScore, leaseMs, lease, stamp, maxBytes, rounds);
  const [header = '', ...lines] = await shards.run(
    'lease',
    shards.of(nameOf(1)),
    parameters,
    queues,
  );

  const fields = header.split('\t');
  const entries = lines.flatMap((each): Entry[] => {
    const end = each.indexOf('\t');
    return decodeEntries(nameOf(Number(each.slice(0, end))), [each.slice(end + 1)]);
  });
  const spent = entries.splice(Number(fields[4]));
  return {
    ...outlookOf(fields),
    entries,
    spent,
    stoppedBy: (fields[3] || null) as Leased['stoppedBy'],
  };
}
