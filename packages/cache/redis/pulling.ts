/** The scripts that lease and take back. */
import {
  type Entry,
  FOREVER_MS,
  type Leased,
  type LeaseRequest,
  type Outlook,
  type Reclaimed,
  type TakenBack,
  type TurnRequest,
  type Turns,
} from '#core';
import { decodeEntry, line, linesOf } from './codec.ts';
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
  { prefix, limit, after, countsIfEmpty }: TurnRequest,
): Promise<Turns & Outlook> {
  const parameters = line(limit, after ?? '', Number(countsIfEmpty));
  const [header = '', ...lines] = await shards.onQueue('next-turns', prefix, parameters);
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
  const names = queues.map(([name]) => name);
  const rounds = isOwn ? 'own' : from.isAll ? 'many' : 'one';
  const parameters = line(
    amount,
    minScore,
    maxScore,
    leaseMs,
    lease,
    stamp,
    maxBytes,
    rounds,
    Number(request.countsIfEmpty),
    request.loadedIn ?? '',
  );
  const [header = '', body] = await shards.run(
    'lease',
    shards.of(names[0] as string),
    parameters,
    queues,
  );
  const fields = header.split('\t');
  const stoppedBy = (fields[3] || null) as Leased['stoppedBy'];
  return {
    ...outlookOf(fields),
    ...decodeOutcomes(names, body),
    stoppedBy,
    epoch: fields[4] || null,
  };
}

export async function reclaim(
  shards: Shards,
  queue: string,
  parameters: string,
): Promise<Reclaimed> {
  const [, body] = await shards.onQueue('reclaim', queue, parameters);
  const { spent, takenBack } = decodeOutcomes([queue], body);
  return { spent, takenBack };
}

/** Reads what `with_outcomes` in shard.lua writes. */
function decodeOutcomes(queues: string[], body?: string): Reclaimed & { entries: Entry[] } {
  const outcomes: ReturnType<typeof decodeOutcomes> = { entries: [], spent: [], takenBack: [] };
  for (const each of linesOf(body)) {
    const [kind = '', number = '', id = ''] = each.split('\t', 3);
    const queue = queues[Number(number) - 1] as string;
    const rest = each.slice(kind.length + number.length + id.length + 3);
    if (kind === 'back') outcomes.takenBack.push({ queue, id, from: rest as TakenBack['from'] });
    else outcomes[kind === 'spent' ? 'spent' : 'entries'].push(decodeEntry(queue, id, rest));
  }
  return outcomes;
}
