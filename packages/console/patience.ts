/** How long the queue has to answer a call of the console. The longest work for 10 seconds. */
export const ANSWER_MS = 15_000;
