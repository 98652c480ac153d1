/** A worker's handler that has someone else do the work: a Lambda function, or whatever is at a URL. */
import type { Handler } from '#client';
import { toSnakeCase } from '#client/camel-case';
import { readAnswer } from './answer.ts';

/** Room for the longest breakpoint with each character escaped. */
export const MAX_ANSWER_BYTES = 128 * 1024;

export interface Relayed {
  runId: string;
  /** The message, as JSON. */
  body: string;
  signal: AbortSignal;
}

/** Resolves with its answer's text, or with how long it asks to be left alone and why. Throws if the run failed. */
export type Recipient = (relayed: Relayed) => Promise<string | { afterMs: number; reason: string }>;

export function relayTo(recipient: Recipient): Handler<unknown> {
  return async ({ receipt: _, ...message }, job) => {
    const body = JSON.stringify(toSnakeCase(message));
    const result = await recipient({ runId: message.runId, body, signal: job.signal });
    return typeof result === 'string' ? readAnswer(result) : { verdict: 'defer', ...result };
  };
}
