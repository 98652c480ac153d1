/** The same three jobs, for each queue. `work` resolves with the ids that it handled. */
import { Queue, Worker } from 'bullmq';
import { BATCH, idOf, inBatches, PAYLOAD } from './stack.ts';

const PRIORITIES = 1000;
const priorityOf = (n: number) => 1 + (n % PRIORITIES);

export function ours({ deckard }, queue: string) {
  return {
    add: (count: number) =>
      inBatches(count, (numbers) =>
        deckard.add(
          numbers.map((n) => ({
            queue,
            id: idOf(n),
            score: priorityOf(n),
            payload: PAYLOAD,
          })),
        ),
      ),
    async work(count: number, isCyclic: boolean) {
      const ids = [];
      await inBatches(count, async () => {
        // A pull may bring fewer than it was asked for.
        for (let amount = BATCH; amount > 0; ) {
          const { messages } = await deckard.pull({ queue, amount });
          const { results } = await deckard.ackBatch({
            messages: messages.map(({ id, receipt }) => ({
              queue,
              id,
              receipt,
              removeMessage: !isCyclic,
            })),
          });
          for (const [index, { id, payload }] of messages.entries())
            if (results[index].success && payload.text === PAYLOAD.text) ids.push(id);
          amount -= messages.length || Infinity;
        }
      });
      return ids;
    },
    count: async () => (await deckard.count({ queue })).count,
    close: () => deckard.purge({ queue }),
  };
}

export function bullmq({ redis }, name: string) {
  const connection = { host: '127.0.0.1', port: redis.port };
  const queue = new Queue(name, { connection });
  let worker: Worker;
  return {
    add: (count: number) =>
      inBatches(count, (numbers) =>
        queue.addBulk(
          numbers.map((n) => ({
            name: 'job',
            data: PAYLOAD,
            opts: { jobId: idOf(n), priority: priorityOf(n), removeOnComplete: true },
          })),
        ),
      ),
    work: (count: number, isCyclic: boolean) =>
      new Promise((resolve, reject) => {
        const ids = [];
        const again = ({ data }) =>
          queue.add('again', data, { priority: PRIORITIES + 1, removeOnComplete: true });
        worker = new Worker(name, async (job) => void (isCyclic && (await again(job))), {
          connection,
          concurrency: BATCH,
        });
        worker.on('error', reject).on('completed', ({ name, id, data }) => {
          if (name === 'job' && data.text === PAYLOAD.text && ids.push(id) === count) resolve(ids);
        });
      }),
    async count() {
      await worker?.close();
      return queue.count();
    },
    async close() {
      await queue.obliterate();
      await queue.close();
    },
  };
}
