/** Invokes a Lambda function with each message as its event. */
import { awsEndpoint } from '#net/aws-endpoint';
import { type HttpReply, jsonOf } from '#net/http-endpoint';
import { RunFailure } from './failure.ts';
import { MAX_ANSWER_BYTES, type Recipient } from './relay.ts';

/** A throttled function has not run, so its message is put off and uses no attempt. */
const THROTTLED_MS = 5000;

/** `origin` replaces Lambda's own address. */
export function lambdaFunction(arn: string, timeoutMs: number, origin?: string): Recipient {
  const [, partition, , region = ''] = arn.split(':');
  const own = `https://lambda.${region}.amazonaws.com${partition === 'aws-cn' ? '.cn' : ''}`;
  const url = new URL(
    `/2015-03-31/functions/${encodeURIComponent(arn)}/invocations`,
    origin ?? own,
  );
  const post = awsEndpoint(url.href, 'lambda', region);
  return async ({ body, signal }) => {
    const reply = await post({}, body, timeoutMs, { signal, maxBytes: MAX_ANSWER_BYTES });
    const { status, headers } = reply;
    if (status === 429)
      return {
        afterMs: THROTTLED_MS * (0.5 + Math.random()),
        reason: 'Lambda throttled the function',
      };
    // Lambda's own text is left out: for a bad signature it quotes the session token.
    const type = /^\w*/.exec(String(headers['x-amzn-errortype'] ?? ''))?.[0];
    if (status !== 200)
      throw new RunFailure(`lambda_${status}`, `Lambda answered ${status} ${type}`.trim());
    if (headers['x-amz-function-error']) throw failureIn(reply);
    return reply.text;
  };
}

function failureIn(reply: HttpReply): RunFailure {
  const { errorType, errorMessage } = jsonOf(reply) as Record<string, unknown>;
  const message = [errorType, errorMessage].filter(Boolean).join(': ') || 'the function failed';
  return new RunFailure(errorType, message);
}
