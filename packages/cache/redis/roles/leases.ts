import type { Extension, Leased, Leases, PullStatus, Release, Settle } from '#core';
import { FOREVER_MS } from '#core';
import { listEntries, outcomeIn, outcomesOf } from '../items.ts';
import { effectsText, line, linesOf, optionalText } from '../lines.ts';
import type { Shards } from '../shards.ts';

export const leasesOn = (shards: Shards): Leases => ({
  async nextTurns({ prefix, limit, after, endsIfEmpty = false, worker }) {
    const parameters = line(limit, after ?? '', Number(endsIfEmpty));
    const [header = '', ...lines] = await shards.onQueue('next-turns', prefix, parameters, {
      worker,
    });
    const [status, isAll] = statusIn(header);
    const queues = lines.map((each) => {
      const [queue = '', ticket] = each.split('\t');
      return { queue, ticket: Number(ticket) };
    });
    return { ...status, queues, isAll: isAll === '1' };
  },

  async lease(request) {
    const { from, amount, minScore, maxScore, leaseMs, lease, stamp, maxBytes } = request;
    const { drops = [], settles = [] } = request;
    const isOwn = typeof from === 'string';
    const rounds = isOwn ? 'own' : from.isAll ? 'many' : 'one';
    const parameters = line(
      line(amount, minScore, maxScore, leaseMs, lease, stamp, maxBytes, rounds),
      Number(request.endsIfEmpty ?? false),
      request.loadedIn ?? '',
      Number(request.clearsBacklog ?? false),
      drops.length,
    );
    const riders = [
      ...drops.map(({ id, generation }) => `${id}\t${generation}`),
      ...settles.map((settle) => `${settle.id}\t${settleText(settle)}`),
    ];
    const queues = isOwn ? [from] : from.queues.map(({ queue }) => queue);
    const items = isOwn ? [riders.join('\n')] : from.queues.map(({ ticket }) => line(ticket));
    const { header, trailer, ...listed } = await listEntries(
      shards,
      'lease',
      queues,
      parameters,
      items,
      {
        worker: request.worker,
      },
    );
    const [status, stoppedBy, epoch, leftReady] = statusIn(header);
    return {
      ...status,
      ...listed,
      stoppedBy: (stoppedBy || null) as Leased['stoppedBy'],
      epoch: epoch || null,
      leftReady: leftReady === '1',
      settled: linesOf(trailer).map((reply, index) => outcomeIn(reply, settles[index] as Settle)),
    };
  },

  settle: (settles, stamp) => outcomesOf(shards, 'settle', settles, settleText, stamp),

  queuesWithEndedLeases: (prefix) => shards.onQueue('ended-leases', prefix),

  unlock: async ({ level, name }) => (await shards.onQueue('unlock', name, level))[0] === '1',

  extend: (extensions, leaseMs, stamp, worker) =>
    outcomesOf(shards, 'extend', extensions, extensionText, line(leaseMs, stamp), { worker }),

  release: (releases, refunds = false, stamp = '') =>
    outcomesOf(shards, 'release', releases, releaseText, line(Number(refunds), stamp)),
});

/** A true receipt passes unchanged. Anything else only has to stay in its field, and not match. */
const receiptText = ({ receipt }: { receipt: string | null }): string =>
  receipt === null ? '' : receipt.replace(/[^\w-]/g, '?') || '?';

const extensionText = (extension: Extension): string =>
  line(receiptText(extension), optionalText(extension.breakpoint));

function releaseText(release: Release): string {
  if (!release.deferral) return receiptText(release);
  const { queueLockMs, prefixLockMs, lockMs, lockUntilMs, breakpoint } = release.deferral;
  return line(
    receiptText(release),
    queueLockMs,
    prefixLockMs,
    lockMs,
    lockUntilMs,
    optionalText(breakpoint),
  );
}

function endingOf({ remove, deadLetter, park }: Settle): string {
  if (remove) return 'remove';
  return deadLetter ? 'dead_letter' : park ? 'park' : '';
}

function settleText(settle: Settle): string {
  return line(
    receiptText(settle),
    effectsText(settle),
    endingOf(settle),
    optionalText(settle.reason),
    optionalText(settle.lastReason),
    settle.lockMs,
    settle.lockUntilMs,
    settle.defaultLockMs,
    settle.jitter,
    settle.slot?.atMs ?? '',
    optionalText(settle.slot?.of ?? null),
    settle.scoreIfLocked ?? '',
    settle.scoreIfReady,
    optionalText(settle.breakpoint),
  );
}

/** The status, and the header's other fields. */
function statusIn(header: string): [PullStatus, ...string[]] {
  const [recovered, nowMs, nextDueAtMs, endedEmpty, awaitsTakeBack, ...others] = header.split('\t');
  const status = {
    recovered: recovered === '1',
    nowMs: Number(nowMs),
    nextDueAtMs: Number(nextDueAtMs) === FOREVER_MS ? null : Number(nextDueAtMs),
    endedEmpty: endedEmpty === '1',
    awaitsTakeBack: awaitsTakeBack === '1',
  };
  return [status, ...others];
}
