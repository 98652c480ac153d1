/** Deckard's clients settle one message a call. This sends the calls that overlap as one batch. */
import { type Deckard, DeckardError, type ReplyOf, type RequestOf } from '#client';
import { batchesOf } from '#client/batches';
import { ITEM_PATH } from '#client/errors';
import { parseRequest } from '#contract';

/** More would make smaller batches; with one, a request that hangs would hold up all the others. */
const MAX_IN_FLIGHT = 4;

interface Waiting {
  request: RequestOf<'ack'>;
  signal: AbortSignal;
  resolve(reply: ReplyOf<'ack'>): void;
  reject(error: unknown): void;
}

export class Gatherer {
  readonly #deckard: Deckard;
  readonly #call: 'ack-batch' | 'nack-batch';
  #waiting: Waiting[] = [];
  #senders = 0;
  #isStarting = false;

  constructor(deckard: Deckard, call: 'ack-batch' | 'nack-batch') {
    this.#deckard = deckard;
    this.#call = call;
  }

  settle(request: RequestOf<'ack'>, signal: AbortSignal): Promise<ReplyOf<'ack'>> {
    return new Promise((resolve, reject) => {
      // Checked now, since the service names only the first fault of a batch.
      parseRequest('ack', JSON.stringify(request));
      this.#waiting.push({ request, signal, resolve, reject });
      if (!this.#isStarting && this.#senders < MAX_IN_FLIGHT) void this.#drain();
    });
  }

  async #drain(): Promise<void> {
    this.#senders++;
    // Waits for the calls that have arrived with this one.
    this.#isStarting = true;
    await new Promise(setImmediate);
    this.#isStarting = false;
    while (this.#waiting.length > 0) {
      const batches = batchesOf(this.#takeWanted(), ({ request }) => request);
      await Promise.all(batches.map((batch) => this.#send(batch)));
    }
    this.#senders--;
  }

  /** With no receipt, a settle that its caller has given up on could end another worker's lease. */
  #takeWanted(): Waiting[] {
    const all = this.#waiting.splice(0);
    for (const { signal, reject } of all) if (signal.aborted) reject(signal.reason);
    return all.filter(({ signal }) => !signal.aborted);
  }

  async #send(batch: Waiting[]): Promise<void> {
    try {
      const messages = batch.map(({ request }) => request);
      const { results } = await this.#deckard.call(this.#call, { messages }, { retries: 0 });
      for (const [index, result] of results.entries()) batch[index]?.resolve(result);
    } catch (error) {
      this.#fail(batch, error);
    }
  }

  /** If the batch was refused for one item, as for a token's prefixes, that one fails, and the others go again. */
  #fail(batch: Waiting[], error: unknown): void {
    const index = error instanceof DeckardError && ITEM_PATH.exec(error.field ?? '')?.[1];
    const atFault = index ? batch[Number(index)] : undefined;
    if (!atFault) {
      for (const { reject } of batch) reject(error);
      return;
    }
    const { code, message } = error as DeckardError;
    atFault.reject(new DeckardError(code, message.replace(/^.*?messages\[\d+\]\.?/, '')));
    this.#waiting = [...batch.filter((each) => each !== atFault), ...this.#waiting];
  }
}
