/**
 * Sends one request to DynamoDB, once. The AWS SDK says where to and as whom, but does not send it: a
 * message takes a request for each write, and the SDK spends three times the CPU on each.
 */
import {
  DescribeLimitsCommand,
  DynamoDBClient,
  type DynamoDBClientConfig,
} from '@aws-sdk/client-dynamodb';
import aws4 from 'aws4';
import { type HttpEndpoint, type HttpReply, httpEndpoint, jsonOf } from '#net/http-endpoint';

export type ClientOptions = Pick<DynamoDBClientConfig, 'endpoint' | 'region' | 'credentials'>;

/** Four batches at once. More would risk Lambda's limit of 1,024 open files. */
const MAX_SOCKETS = 400;

type ErrorBody = Partial<Record<'__type' | 'message' | 'Message', string>>;

/** DynamoDB's answer that a request failed. Its name is DynamoDB's. */
export class DynamoError extends Error {
  /** Whether the request was at fault, and not the service. */
  readonly isRefusal: boolean;

  constructor(status: number, { __type = 'Error', Message = '', message = Message }: ErrorBody) {
    // For a bad signature, the lines after the first quote the session token.
    super(message.split('\n')[0]);
    this.name = __type.replace(/.*#/, '');
    this.isRefusal = status < 500;
  }
}

interface Destination {
  endpoint: HttpEndpoint;
  url: URL;
  region: string;
}

export class Wire {
  readonly #sdk: DynamoDBClient;
  #destination: Promise<Destination> | undefined;

  constructor(options: ClientOptions = {}) {
    this.#sdk = new DynamoDBClient(options);
  }

  /** Both `input` and the output are in DynamoDB's own JSON. */
  async send<Output>(operation: string, input: object, timeoutMs: number): Promise<Output> {
    this.#destination ??= destinationOf(this.#sdk).catch((error: unknown) => {
      this.#destination = undefined;
      throw error;
    });
    const { endpoint, url, region } = await this.#destination;
    const body = JSON.stringify(input);
    const { headers = {} } = aws4.sign(
      {
        service: 'dynamodb',
        region,
        method: 'POST',
        host: url.host,
        path: url.pathname,
        headers: {
          'content-type': 'application/x-amz-json-1.0',
          'x-amz-target': `DynamoDB_20120810.${operation}`,
        },
        body,
      },
      await this.#sdk.config.credentials(),
    );
    return outputOf(await endpoint.post(headers, body, timeoutMs)) as Output;
  }

  async close(): Promise<void> {
    await this.#destination?.then(
      ({ endpoint }) => endpoint.close(),
      () => {},
    );
  }
}

function outputOf(reply: HttpReply): object {
  const body = jsonOf(reply);
  if (reply.status !== 200) throw new DynamoError(reply.status, body);
  return body;
}

/** Has the SDK address a request, by all its rules of regions, profiles and overrides, and stops it there. */
async function destinationOf(sdk: DynamoDBClient): Promise<Destination> {
  const url = await new Promise<URL>((resolve, reject) => {
    const command = new DescribeLimitsCommand();
    command.middlewareStack.add(
      () =>
        async ({ request }) => {
          const { protocol, hostname, port, path } = request as Record<string, string>;
          resolve(new URL(`${protocol}//${hostname}:${port ?? ''}${path}`));
          return { output: { $metadata: {} }, response: undefined };
        },
      { step: 'build' },
    );
    sdk.send(command).catch(reject);
  });
  const endpoint = httpEndpoint(url.href, MAX_SOCKETS);
  return { endpoint, url, region: await sdk.config.region() };
}
