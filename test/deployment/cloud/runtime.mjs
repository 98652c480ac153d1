// Plays Lambda's runtime in a process of its own: loads the handler, then takes one event at a time.
import { existsSync, readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { pathToFileURL } from 'node:url';

const STATUS = '/proc/self/status';

const loaded = [];
registerHooks({
  load(url, context, next) {
    if (url.startsWith('file:')) loaded.push(url);
    return next(url, context);
  },
});

let clock = Date.now;
Date.now = () => clock();

const [file, name] = process.env._HANDLER.split('.');
const startMs = performance.now();
const path = ['mjs', 'js']
  .map((end) => `${process.env.LAMBDA_TASK_ROOT}/${file}.${end}`)
  .find(existsSync);
const handler = (await import(pathToFileURL(path)))[name];
const loadMs = performance.now() - startMs;
// Not maxRSS, which starts from that of the process that forked this one.
const peakKiB = () => existsSync(STATUS) && /VmHWM:\s+(\d+)/.exec(readFileSync(STATUS, 'utf8'))[1];
const usage = () => ({ loadMs, peakMiB: peakKiB() / 1024 });

process.on('message', async ({ event, atMs, timeoutMs, timeFlows, traceId }) => {
  const [invokedMs, cpuBefore] = [performance.now(), process.cpuUsage()];
  const elapsedMs = () => (timeFlows ? Math.floor(performance.now() - invokedMs) : 0);
  clock = () => atMs + elapsedMs();
  if (traceId) process.env._X_AMZN_TRACE_ID = traceId;
  try {
    const result = await handler(event, {
      awsRequestId: 'r',
      getRemainingTimeInMillis: () => timeoutMs - elapsedMs(),
    });
    const { user, system } = process.cpuUsage(cpuBefore);
    const run = { ms: performance.now() - invokedMs, cpuMs: (user + system) / 1000 };
    process.send({ result, loaded, usage: usage(), run });
  } catch (error) {
    process.send({ error: error.message, loaded });
  }
});
process.send('ready');
