/** The sync example through a week in which Europe's clocks go forward. */
import { expect, onTestFinished, test } from 'vitest';
import { startTestQueue } from '#testing';
import { startPartner } from '../../examples/sync/partner.ts';
import { deploy, syncFrom, syncNow } from '../../examples/sync/sync.ts';

const HOUR_MS = 3_600_000;
const MONDAY_MS = Date.parse('2027-03-22T12:00Z');
const WEEK_HOURS = 7 * 24;

const CUSTOMERS = [
  { id: 'paris', timeZone: 'Europe/Paris', plan: 'free' },
  { id: 'tokyo', timeZone: 'Asia/Tokyo', plan: 'free' },
  { id: 'pro', timeZone: 'UTC', plan: 'pro' },
  { id: 'revoked', timeZone: 'Asia/Tokyo', plan: 'free' },
  { id: 'churned', timeZone: 'Asia/Tokyo', plan: 'free' },
  { id: 'throttled', timeZone: 'Asia/Tokyo', plan: 'free' },
];

test('every customer is synced on time, through 429s, revoked credentials, webhooks and deploys', async () => {
  const { deckard, drain, advance, now, stop } = await startTestQueue({ startAtMs: MONDAY_MS });
  const partner = await startPartner(now);
  onTestFinished(() => stop().then(partner.stop));
  const saved = [];
  const sync = syncFrom(partner.url, (id, orders) =>
    saved.push(...orders.map((each) => `${id} ${each}`)),
  );
  /** By customer: the slot, or other due time, of each delivery. */
  const dueTimes = Object.fromEntries(CUSTOMERS.map(({ id }) => [id, []]));
  const get = async (id: string) => (await deckard.getById({ queue: `sync::${id}`, id })).message;

  /** The quota lets one through at a time. */
  async function work(): Promise<void> {
    const { settled } = await drain({ queuePrefix: 'sync' }, (message, job) => {
      dueTimes[message.id].push(message.score);
      return sync(message, job);
    });
    if (settled > 0) await advance(100).then(work);
  }

  const EVENTS = {
    2: () => partner.refusals.set('revoked', 401).set('throttled', 429),
    30: () => partner.refusals.delete('throttled'),
    50: async () => {
      const staying = CUSTOMERS.filter(({ id }) => id !== 'churned');
      expect(await deploy(deckard, staying)).toEqual({
        added: 0,
        updated: 0,
        removed: 1,
        spared: 0,
        dead: 0,
      });
      expect(await syncNow(deckard, 'churned')).toEqual({ woken: 0, notFound: 1 });
      expect(await get('revoked')).toMatchObject({
        parked: true,
        lastReason: 'credentials revoked',
      });
    },
    70: () => partner.orders.get('tokyo').push('4') && syncNow(deckard, 'tokyo'),
    71: () => expect(saved).toEqual(['tokyo 1', 'tokyo 2', 'tokyo 3', 'tokyo 4']),
    100: () => partner.refusals.delete('revoked') && syncNow(deckard, 'revoked'),
  };

  partner.orders.set('tokyo', ['1', '2', '3']);
  await deploy(deckard, CUSTOMERS);
  for (let hour = 0; hour <= WEEK_HOURS; hour++) {
    await advance(Math.max(0, MONDAY_MS + hour * HOUR_MS - now()));
    await EVENTS[hour]?.();
    await work();
  }

  const slotHours = (id: string) =>
    dueTimes[id].slice(1).map((atMs) => new Date(atMs).toISOString().slice(8, 13));
  // On Sunday there is no 02:00 in Paris, so that run is straight after the gap.
  expect(slotHours('paris')).toEqual([
    '23T01',
    '24T01',
    '25T01',
    '26T01',
    '27T01',
    '28T01',
    '29T00',
  ]);
  const gaps = dueTimes.pro.slice(2).map((atMs, n) => atMs - dueTimes.pro[n + 1]);
  expect([gaps.length, new Set(gaps)]).toEqual([27, new Set([6 * HOUR_MS])]);
  expect(partner.calls.filter(({ status }) => status === 429).length).toBeGreaterThan(8);
  expect(await get('throttled')).toMatchObject({ parked: false, diagnostics: { nacks: 0 } });
  expect(await get('revoked')).toMatchObject({ parked: false, diagnostics: { nacks: 1, acks: 5 } });
  expect([await get('churned'), saved.length]).toEqual([null, 4]);
});
