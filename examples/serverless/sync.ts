import { Deckard } from 'deckard-serverless';

export const handler = new Deckard().lambdaWorker({}, async ({ id, breakpoint }, job) => {
  console.log(`Syncing ${id} since ${breakpoint || 'the start'}`);
  job.again({ afterMs: 15 * 60_000, breakpoint: new Date().toISOString() });
});
