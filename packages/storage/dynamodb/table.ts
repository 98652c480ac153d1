/** Requests to one table, with timeouts, and with retries only where a repeat is harmless. */
import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import {
  BatchGetCommand,
  DeleteCommand,
  DynamoDBDocumentClient,
  PutCommand,
  ScanCommand,
  UpdateCommand,
} from '@aws-sdk/lib-dynamodb';
import pMap from 'p-map';
import { chunks, engineDown, MAX_IDLE_MS, Reconnecting, wasReset } from '#core';
import { type Row, STORAGE_TIMEOUT_MS } from '../rows.ts';

export interface TableOptions {
  table: string;
  client?: Pick<DynamoDBClientConfig, 'endpoint' | 'region' | 'credentials'>;
  /** Called when the table is missing, before one more try. */
  onMissing?: (client: DynamoDBClient, table: string) => Promise<void>;
  timeoutMs?: number;
}

export interface ItemKey {
  pk: string;
  sk: string;
}

export type Item = Row & ItemKey;

/** Names are written `#name`, and values `:name`. */
export interface Expressions {
  update?: string;
  condition?: string;
  values?: Row;
}

/** Requests in flight for one batch: 100 messages go out as one wave. */
const CONCURRENCY = 100;

const KEYS_PER_BATCH_GET = 100;
const FIRST_BACKOFF_MS = 25;
const MAX_BACKOFF_MS = 500;
const MAX_READ_TRIES = 3;

/** DynamoDB applied nothing of a request that it answers with one of these. */
const THROTTLED = new Set([
  'ProvisionedThroughputExceededException',
  'RequestLimitExceeded',
  'ThrottlingException',
]);

export const assignments = (row: Row): string[] =>
  Object.keys(row).map((name) => `#${name} = :${name}`);

export const valuesOf = (row: Row): Row =>
  Object.fromEntries(Object.entries(row).map(([name, value]) => [`:${name}`, value]));

const removal = (names: string[]): string =>
  names.length > 0 ? ` REMOVE ${names.map((name) => `#${name}`).join(', ')}` : '';

/** Sets these columns, removes those, and leaves the others alone. */
export const setting = (
  columns: Row,
  { condition, values }: Expressions = {},
  removed: string[] = [],
): Expressions => ({
  update: `SET ${assignments(columns).join(', ')}${removal(removed)}`,
  condition,
  values: { ...values, ...valuesOf(columns) },
});

export const eachAtOnce = <T, R>(items: T[], act: (item: T) => Promise<R>): Promise<R[]> =>
  pMap(items, act, { concurrency: CONCURRENCY });

const keyOf = ({ pk, sk }: ItemKey): ItemKey => ({ pk, sk });

export const locationOf = ({ pk, sk }: ItemKey): string => `${pk} ${sk}`;

export class Table {
  readonly #options: TableOptions;
  readonly #clients: Reconnecting<Clients>;

  constructor(options: TableOptions) {
    this.#options = options;
    this.#clients = new Reconnecting({
      open: () => connect(options),
      close: ({ client }) => client.destroy(),
    });
  }

  /** Reads consistently. Results are in the order asked. */
  async get(keys: ItemKey[]): Promise<(Item | undefined)[]> {
    const batches = await pMap(chunks(keys, KEYS_PER_BATCH_GET), (batch) => this.#getBatch(batch), {
      concurrency: CONCURRENCY,
    });
    const found = new Map(batches.flat().map((item) => [locationOf(item), item]));
    return keys.map((key) => found.get(locationOf(key)));
  }

  /** False if the condition failed. */
  async put(item: Item, expressions: Expressions = {}): Promise<boolean> {
    const command = new PutCommand({ ...this.#inputOf(expressions), Item: item });
    return (
      (await this.#conditionally((documents, options) => documents.send(command, options))) !==
      false
    );
  }

  /** False if the condition failed; otherwise the item as asked for, or an empty row. */
  update(
    key: ItemKey,
    expressions: Expressions,
    returned: 'NONE' | 'ALL_OLD' | 'ALL_NEW',
  ): Promise<Row | false> {
    const input = {
      ...this.#inputOf(expressions),
      Key: keyOf(key),
      UpdateExpression: expressions.update,
    };
    return this.#conditionally((documents, options) =>
      documents.send(new UpdateCommand({ ...input, ReturnValues: returned }), options),
    );
  }

  /** False if the condition failed; otherwise the old item, or an empty row. */
  delete(key: ItemKey, expressions: Expressions = {}): Promise<Row | false> {
    const input = { ...this.#inputOf(expressions), Key: keyOf(key) };
    return this.#conditionally((documents, options) =>
      documents.send(new DeleteCommand({ ...input, ReturnValues: 'ALL_OLD' }), options),
    );
  }

  async scan(
    after: ItemKey | undefined,
    limit: number,
    filter: Expressions = {},
  ): Promise<{ items: Item[]; last: ItemKey | undefined; readCount: number; readUnits: number }> {
    const { ConditionExpression, ...common } = this.#inputOf(filter);
    const input = {
      ...common,
      FilterExpression: ConditionExpression,
      ExclusiveStartKey: after,
      Limit: limit,
      ConsistentRead: true,
      ReturnConsumedCapacity: 'TOTAL',
    } as const;
    const page = await this.#send('read', (documents, options) =>
      documents.send(new ScanCommand(input), options),
    );
    return {
      items: (page.Items ?? []) as Item[],
      last: page.LastEvaluatedKey as ItemKey | undefined,
      readCount: page.ScannedCount ?? 0,
      readUnits: Math.max(1, page.ConsumedCapacity?.CapacityUnits ?? 0),
    };
  }

  close(): Promise<void> {
    return this.#clients.close();
  }

  #inputOf({ update = '', condition, values }: Expressions): ConditionalInput {
    const names = `${update} ${condition ?? ''}`.match(/#\w+/g);
    return {
      TableName: this.#options.table,
      ConditionExpression: condition,
      ExpressionAttributeNames: names
        ? Object.fromEntries(names.map((name) => [name, name.slice(1)]))
        : undefined,
      ExpressionAttributeValues: values,
    };
  }

  async #getBatch(keys: ItemKey[]): Promise<Item[]> {
    const { table } = this.#options;
    const items: Item[] = [];
    const abortSignal = this.#deadline();
    let wanted = keys;
    for (let attempt = 0; wanted.length > 0; attempt++) {
      const input = { RequestItems: { [table]: { Keys: wanted, ConsistentRead: true } } };
      const reply = await this.#send(
        'read',
        async (documents, options) => {
          if (attempt > 0) await backOff(attempt, abortSignal);
          return documents.send(new BatchGetCommand(input), options);
        },
        abortSignal,
      );
      items.push(...((reply.Responses?.[table] ?? []) as Item[]));
      wanted = (reply.UnprocessedKeys?.[table]?.Keys ?? []) as ItemKey[];
    }
    return items;
  }

  #conditionally(request: Request<{ Attributes?: Row }>): Promise<Row | false> {
    return this.#send('write', async (documents, options) => {
      try {
        return (await request(documents, options)).Attributes ?? {};
      } catch (error) {
        if ((error as Error).name === 'ConditionalCheckFailedException') return false;
        throw error;
      }
    });
  }

  #deadline(): AbortSignal {
    return AbortSignal.timeout(this.#options.timeoutMs ?? STORAGE_TIMEOUT_MS);
  }

  async #send<T>(
    kind: 'read' | 'write',
    request: Request<T>,
    abortSignal = this.#deadline(),
  ): Promise<T> {
    const { onMissing, table } = this.#options;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#clients.use(({ documents }, discard) =>
          request(documents, { abortSignal }).catch((error: unknown) => {
            if (wasReset(error)) discard();
            throw error;
          }),
        );
      } catch (error) {
        const { name, message, $fault } = error as Error & { $fault?: 'client' | 'server' };
        const isMissing = name === 'ResourceNotFoundException' && onMissing !== undefined;
        const isPassingFault = kind === 'read' && $fault !== 'client' && attempt < MAX_READ_TRIES;
        try {
          if (!(THROTTLED.has(name) || isMissing || isPassingFault)) throw error;
          if (isMissing) await this.#clients.use(({ client }) => onMissing(client, table));
          await backOff(attempt, abortSignal);
        } catch {
          throw engineDown('storage', `${name}: ${message}`);
        }
      }
    }
  }
}

type Request<T> = (
  documents: DynamoDBDocumentClient,
  options: { abortSignal: AbortSignal },
) => Promise<T>;

interface Clients {
  client: DynamoDBClient;
  documents: DynamoDBDocumentClient;
}

function connect(options: TableOptions): Clients {
  // The timeout closes the sockets of a burst while lighter traffic keeps the client in use.
  const agent = { keepAlive: true, maxSockets: 4 * CONCURRENCY, timeout: MAX_IDLE_MS };
  const client = new DynamoDBClient({
    ...options.client,
    // The SDK would resend a write whose reply was lost.
    maxAttempts: 1,
    requestHandler: { httpAgent: agent, httpsAgent: agent },
  });
  // By default, one item with a number beyond 2^53 would make its whole page throw.
  const documents = DynamoDBDocumentClient.from(client, {
    unmarshallOptions: { wrapNumbers: Number },
  });
  return { client, documents };
}

interface ConditionalInput {
  TableName: string;
  ConditionExpression?: string;
  ExpressionAttributeNames?: Record<string, string>;
  ExpressionAttributeValues?: Row;
}

/** Rejects once the deadline has passed. */
function backOff(attempt: number, signal: AbortSignal): Promise<void> {
  const ceilingMs = Math.min(FIRST_BACKOFF_MS * 2 ** (attempt - 1), MAX_BACKOFF_MS);
  return sleep(Math.random() * ceilingMs, undefined, { signal });
}
