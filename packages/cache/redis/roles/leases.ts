import type {
  Entry,
  Extension,
  Leased,
  Leases,
  PullStatus,
  Settle,
  TakeBackResult,
  TakenBack,
} from '#core';
import { FOREVER_MS } from '#core';
import { decodeEntry } from '../entry-line.ts';
import { outcomesOf } from '../items.ts';
import { effectsText, line, linesOf, optionalText } from '../lines.ts';
import type { Shards } from '../shards.ts';

export const leasesOn = (shards: Shards): Leases => ({
  async nextTurns({ prefix, limit, after, countsIfEmpty = false }) {
    const parameters = line(limit, after ?? '', Number(countsIfEmpty));
    const [header = '', ...lines] = await shards.onQueue('next-turns', prefix, parameters);
    const [status, isAll] = statusIn(header);
    const queues = lines.map((each) => {
      const [queue = '', ticket] = each.split('\t');
      return { queue, ticket: Number(ticket) };
    });
    return { ...status, queues, isAll: isAll === '1' };
  },

  async lease(request) {
    const { from, amount, minScore, maxScore, leaseMs, lease, stamp, maxBytes } = request;
    const isOwn = typeof from === 'string';
    const queues: [name: string, item: string][] = isOwn
      ? [[from, '']]
      : from.queues.map(({ queue, ticket }) => [queue, line(ticket)]);
    const names = queues.map(([name]) => name);
    const rounds = isOwn ? 'own' : from.isAll ? 'many' : 'one';
    const parameters = line(
      line(amount, minScore, maxScore, leaseMs, lease, stamp, maxBytes, rounds),
      Number(request.countsIfEmpty ?? false),
      request.loadedIn ?? '',
    );
    const shard = shards.of(names[0] as string);
    const [header = '', body] = await shards.run('lease', shard, parameters, queues);
    const [status, stoppedBy, epoch] = statusIn(header);
    return {
      ...status,
      ...decodeTakeBack(names, body),
      stoppedBy: (stoppedBy || null) as Leased['stoppedBy'],
      epoch: epoch || null,
    };
  },

  settle: (settles, stamp) => outcomesOf(shards, 'settle', settles, settleText, stamp),

  extend: (extensions, leaseMs, stamp) =>
    outcomesOf(shards, 'extend', extensions, extensionText, line(leaseMs, stamp)),

  release: (claims, refunds = false) =>
    outcomesOf(shards, 'release', claims, receiptText, line(Number(refunds))),
});

/** A true receipt passes unchanged. Anything else only has to stay in its field, and not match. */
const receiptText = ({ receipt }: { receipt: string | null }): string =>
  receipt === null ? '' : receipt.replace(/[^\w-]/g, '?') || '?';

const extensionText = (extension: Extension): string =>
  line(receiptText(extension), optionalText(extension.breakpoint));

function settleText(settle: Settle): string {
  return line(
    effectsText(settle),
    receiptText(settle),
    Number(settle.remove),
    Number(settle.deadLetter),
    optionalText(settle.reason),
    settle.lockMs,
    settle.defaultLockMs,
    settle.jitter,
    settle.scoreIfLocked ?? '',
    settle.scoreIfReady,
    optionalText(settle.breakpoint),
  );
}

/** The status, and the header's other fields. */
function statusIn(header: string): [PullStatus, ...string[]] {
  const [recovered, nowMs, nextDueAtMs, countedEmpty, ...others] = header.split('\t');
  const status = {
    recovered: recovered === '1',
    nowMs: Number(nowMs),
    nextDueAtMs: Number(nextDueAtMs) === FOREVER_MS ? null : Number(nextDueAtMs),
    countedEmpty: countedEmpty === '1',
  };
  return [status, ...others];
}

/** Reads what `TakeBack.reply` writes. */
export function decodeTakeBack(
  queues: string[],
  body?: string,
): TakeBackResult & { entries: Entry[] } {
  const found: ReturnType<typeof decodeTakeBack> = {
    entries: [],
    outOfAttempts: [],
    takenBack: [],
  };
  for (const each of linesOf(body)) {
    const [kind = '', number = '', id = ''] = each.split('\t', 3);
    const queue = queues[Number(number) - 1] as string;
    const rest = each.slice(kind.length + number.length + id.length + 3);
    if (kind === 'back') found.takenBack.push({ queue, id, from: rest as TakenBack['from'] });
    else found[kind === 'out' ? 'outOfAttempts' : 'entries'].push(decodeEntry(queue, id, rest));
  }
  return found;
}
