/**
 * Rings bells through SQS. Not with the AWS SDK: that copies Lambda's trace header onto each call, and
 * Lambda then stops a chain of wakes as a loop.
 */
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { AwsV4Signer } from 'aws4fetch';
import { type Bell, chunks, groupBy, type Log, type Waking, within } from '#core';
import { httpEndpoint } from '#net/http-endpoint';
import type { SqsTarget, WakeSettings } from './wake-settings.ts';

const BELLS_PER_CALL = 10;

/** How long a request waits for its bells. They may still arrive after that. */
const WAIT_MS = 500;
const TIMEOUT_MS = 5000;

export function sqsWaking({ targets, endpoint, region }: WakeSettings, log: Log): Waking {
  const credentials = defaultProvider();
  const urlOf = ({ sqsUrl }: SqsTarget): string => new URL('/', endpoint ?? sqsUrl).href;
  const endpoints = new Map(targets.map((target) => [urlOf(target), httpEndpoint(urlOf(target))]));

  async function send(target: SqsTarget, bells: Bell[]): Promise<void> {
    const body = JSON.stringify({ QueueUrl: target.sqsUrl, Entries: bells.map(toEntry) });
    const signer = new AwsV4Signer({
      ...(await credentials()),
      url: urlOf(target),
      method: 'POST',
      headers: {
        'content-type': 'application/x-amz-json-1.0',
        'x-amz-target': 'AmazonSQS.SendMessageBatch',
      },
      body,
      service: 'sqs',
      region: /\/\/sqs\.([\w-]+)\./.exec(target.sqsUrl)?.[1] ?? region,
    });
    const headers = Object.fromEntries((await signer.sign()).headers);
    const reply = await endpoints.get(urlOf(target))?.post(headers, body, TIMEOUT_MS);
    // SQS's own text is left out: for a bad signature it quotes the session token.
    const code = /"(?:__type|Code)": ?"([\w.#]+)"/.exec(reply?.text ?? '')?.[1];
    if (code || reply?.status !== 200)
      throw new Error(`SQS answered ${reply?.status} ${code ?? ''}`);
  }

  return {
    targets,
    async ring(bells) {
      const calls = [...groupBy(bells, ({ target }) => target as SqsTarget)].flatMap(
        ([target, own]) =>
          chunks(own, BELLS_PER_CALL).map((some) =>
            within(WAIT_MS, send(target, some)).catch(({ message }: Error) => {
              log.warn('Could not ring for a worker; the housekeeper will', {
                queue: target.name,
                detail: message,
              });
            }),
          ),
      );
      await Promise.all(calls);
    },
  };
}

export function toEntry({ target, dueAtMs, delaySeconds, waitMs }: Bell, index: number): object {
  const MessageBody = JSON.stringify({
    v: 1,
    due_at_ms: dueAtMs,
    wait_ms: waitMs,
    window_ms: target.windowMs,
  });
  return { Id: String(index), MessageBody, DelaySeconds: delaySeconds };
}
