/** A worker function whose handler asks the test what to do with each message. */
import { Deckard } from '#client';

export const handler = new Deckard().lambdaWorker({ concurrency: 10 }, async (message, job) => {
  const body = JSON.stringify({ ...message, worker: process.env.AWS_LAMBDA_FUNCTION_NAME });
  const answer = await fetch(process.env.HANDLER_URL, { method: 'POST', body });
  const { verdict = 'done', ...options } = await answer.json();
  if (verdict === 'crash') process.exit(1);
  if (verdict === 'throw') throw new Error('as asked');
  job[verdict](options);
});
