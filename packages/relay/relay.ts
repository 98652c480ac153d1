/** A worker's handler that has someone else do the work: a Lambda function, or whatever is at a URL. */
import type { Handler } from '#client';
import { toSnakeCase } from '#client/camel-case';
import { type Answer, type OnReturn, readAnswer } from './answer.ts';

/** Room for the longest breakpoint with each character escaped. */
export const MAX_ANSWER_BYTES = 128 * 1024;

export interface Relayed {
  runId: string;
  /** The message, as JSON. */
  body: string;
  signal: AbortSignal;
}

/** Resolves with its answer's text, or with how long it asks to be left alone. Throws if the run failed. */
export type Recipient = (relayed: Relayed) => Promise<string | { busyForMs: number }>;

export function relayTo(recipient: Recipient, onReturn: OnReturn): Handler<unknown> {
  return async ({ receipt: _, ...message }, job) => {
    const body = JSON.stringify(toSnakeCase(message));
    const result = await recipient({ runId: message.runId, body, signal: job.signal });
    const { verdict, reason, ...options }: Answer =
      typeof result === 'string'
        ? readAnswer(result, onReturn)
        : { verdict: 'defer', afterMs: result.busyForMs };
    if (verdict === 'park') job.park(reason ?? '', options);
    else if (verdict === 'dead_letter') job.deadLetter(reason ?? '', options);
    else job[verdict]({ reason, ...options });
  };
}
