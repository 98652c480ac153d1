/** How woken workers do on the template and its bundles, in real time but for idle spells. npm run bench:wake */
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import * as trials from '../deployment/wake-trials.ts';
import { HOUR_MS, MISHAPS, SYNC, WAITS } from '../deployment/wake-trials.ts';
import { woken } from '../deployment/woken.ts';

const it = woken(SYNC, { timeFlows: true });
const rows = [];

/** A miss is printed, and fails the run, but does not keep the other rows from being measured. */
function report(trial: string, figure: string, isMet: boolean) {
  rows.push(`| ${trial} | ${figure} |${isMet ? '' : ' MISSED'}`);
  expect.soft(isMet, `${trial}: ${figure}`).toBe(true);
}

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
const oneSecond = () => sleep(1000);

/** Starts all 20 copies of the worker, and both of each function of the service. */
beforeAll(async () => {
  await it.keepHouse();
  await it.keepHouse();
  await trials.backlog(it, 600, oneSecond, { ramps: false });
  for (let n = 0; n < 20; n++) await trials.addAfterQuiet(it);
});
afterAll(() => console.log(rows.join('\n')));

test('add to start', async () => {
  const times = [];
  for (let n = 0; n < 200; n++) times.push(await trials.addAfterQuiet(it));
  times.sort((one, other) => one - other);
  const [p50, p99] = [times[99], times[197]];
  report("Add to the handler's start", `p50 ${p50} ms, p99 ${p99} ms`, p50 < 100 && p99 < 500);
});

test.each(Object.keys(WAITS))('the end of a %s', async (name) => {
  const lateMs = [];
  for (const ms of [2100, 2400, 2600, 5000, 45_900, 200_300, 3 * HOUR_MS + 700])
    lateMs.push(await trials.endOfWait(it, name, ms));
  const [least, most] = [Math.min(...lateMs), Math.max(...lateMs)];
  report(`A ${name} ends`, `${least} to ${most} ms later`, least >= 0 && most <= 1000);
});

test.each([false, true])('a backlog, with the ramp: %s', async (ramps) => {
  const { ms, mostAtOnce, left } = await trials.backlog(it, 1000, oneSecond, { ramps });
  report(
    `1,000 one-second jobs${ramps ? ", with the mapping's ramp" : ''}`,
    `${seconds(ms)}, ${mostAtOnce} at once`,
    (ramps || ms <= 15_000) && mostAtOnce <= 20 && left === 0,
  );
});

test('idle', async () => {
  const invocations = await trials.idle(it, HOUR_MS);
  report('An hour with nothing deliverable', `${invocations} invocations`, invocations === 0);
});

test('a trickle', async () => {
  const { ms, invocations, billedMs } = await trials.trickle(it, 10);
  const isMet = invocations <= (1.25 * ms) / 1000;
  report(
    '20 messages a second',
    `${invocations} invocations in ${seconds(ms)}, which ran for ${seconds(billedMs)}`,
    isMet,
  );
});

test.each(Object.keys(MISHAPS))('%s', async (name) => {
  const times = [];
  // How long it takes depends on where in the housekeeper's minute it happens.
  for (let second = 0; second < 60; second += 10) {
    await it.pass(it.msToNextMinute() + 1000 * (second + 1));
    times.push(await trials.resumeAfter(it, name));
  }
  const most = Math.max(...times);
  report(`Work resumes after ${name}`, `within ${seconds(most)}`, most <= 120_000);
});

test('a cycle', { timeout: 600_000 }, async () => {
  const { runs, droppedAsLoops } = await trials.cycle(it, 1000);
  const isMet = runs === 1000 && droppedAsLoops === 0;
  report('A cycle of 1,000 wakes', `${runs} ran, ${droppedAsLoops} stopped`, isMet);
});
