import { Deckard } from 'deckard-serverless';

export const handler = new Deckard().lambdaWorker({}, async ({ id, breakpoint }, job) => {
  console.log(`Syncing ${id} since ${breakpoint || 'the start'}`);
  await job.save(new Date().toISOString());
});
