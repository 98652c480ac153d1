// Plays Lambda's runtime in a process of its own: loads the handler, then takes one event at a time.
import { registerHooks } from 'node:module';
import { pathToFileURL } from 'node:url';

const loaded = [];
registerHooks({
  load(url, context, next) {
    if (url.startsWith('file:')) loaded.push(url);
    return next(url, context);
  },
});

let nowMs = Date.now();
Date.now = () => nowMs;

const [file, name] = process.env._HANDLER.split('.');
const handler = (await import(pathToFileURL(`${process.env.LAMBDA_TASK_ROOT}/${file}.mjs`)))[name];

process.on('message', async ({ event, atMs, timeoutMs }) => {
  nowMs = atMs;
  try {
    const result = await handler(event, {
      awsRequestId: 'r',
      getRemainingTimeInMillis: () => timeoutMs,
    });
    process.send({ result, loaded });
  } catch (error) {
    process.send({ error: error.message, loaded });
  }
});
process.send('ready');
