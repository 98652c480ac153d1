/** Requests to one table, with timeouts, and with retries only where a repeat is harmless. */
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  AttributeValue,
  BatchGetItemOutput,
  ScanOutput,
  UpdateItemOutput,
} from '@aws-sdk/client-dynamodb';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import pMap from 'p-map';
import { chunks, engineDown } from '#core';
import { type Row, STORAGE_TIMEOUT_MS } from '../rows.ts';
import { createTable } from './create-table.ts';
import { type ClientOptions, DynamoError, Wire } from './wire.ts';

export interface TableOptions {
  table: string;
  client?: ClientOptions;
  /** Whether to create the table when it is found missing. */
  createsTable?: boolean;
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

const READS = new Set(['BatchGetItem', 'Scan']);

/** DynamoDB applied nothing of a request that it answers with one of these. */
const THROTTLED = new Set([
  'ProvisionedThroughputExceededException',
  'RequestLimitExceeded',
  'ThrottlingException',
]);

export const assignments = (row: Row): string[] =>
  Object.keys(row).map((name) => `#${name} = :${name}`);

export const assignmentsIfUnset = (row: Row): string[] =>
  Object.keys(row).map((name) => `#${name} = if_not_exists(#${name}, :${name})`);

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

type Attributes = Record<string, AttributeValue>;

const keyOf = ({ pk, sk }: ItemKey): Attributes => ({ pk: { S: pk }, sk: { S: sk } });

const attributesOf = (row: Row): Attributes => marshall(row, { removeUndefinedValues: true });

/** By default, one item with a number beyond 2^53 would make its whole page throw. */
const itemOf = (attributes: Attributes): Item =>
  unmarshall(attributes, { wrapNumbers: Number }) as Item;

export const locationOf = ({ pk, sk }: ItemKey): string => `${pk} ${sk}`;

function placeholdersOf({ update = '', condition = '', values }: Expressions): object {
  const names = `${update} ${condition}`.match(/#\w+/g);
  return {
    ExpressionAttributeNames: names
      ? Object.fromEntries(names.map((name) => [name, name.slice(1)]))
      : undefined,
    ExpressionAttributeValues: values && attributesOf(values),
  };
}

export class Table {
  readonly #options: TableOptions;
  readonly #wire: Wire;

  constructor(options: TableOptions) {
    this.#options = options;
    this.#wire = new Wire(options.client);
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
    return (await this.#write('PutItem', expressions, { Item: attributesOf(item) })) !== false;
  }

  /** False if the condition failed; otherwise the item as asked for, or an empty row. */
  update(
    key: ItemKey,
    expressions: Expressions,
    returned: 'NONE' | 'ALL_OLD' | 'ALL_NEW',
  ): Promise<Row | false> {
    return this.#write('UpdateItem', expressions, { Key: keyOf(key), ReturnValues: returned });
  }

  /** False if the condition failed; otherwise the old item, or an empty row. */
  delete(key: ItemKey, expressions: Expressions = {}): Promise<Row | false> {
    return this.#write('DeleteItem', expressions, { Key: keyOf(key), ReturnValues: 'ALL_OLD' });
  }

  async scan(
    after: ItemKey | undefined,
    limit: number,
    filter: Expressions = {},
  ): Promise<{ items: Item[]; last: ItemKey | undefined; readCount: number; readUnits: number }> {
    const page = await this.#send<ScanOutput>('Scan', {
      TableName: this.#options.table,
      FilterExpression: filter.condition,
      ...placeholdersOf(filter),
      ExclusiveStartKey: after && keyOf(after),
      Limit: limit,
      ConsistentRead: true,
      ReturnConsumedCapacity: 'TOTAL',
    });
    return {
      items: page.Items?.map(itemOf) ?? [],
      last: page.LastEvaluatedKey && itemOf(page.LastEvaluatedKey),
      readCount: page.ScannedCount ?? 0,
      readUnits: Math.max(1, page.ConsumedCapacity?.CapacityUnits ?? 0),
    };
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  async #getBatch(keys: ItemKey[]): Promise<Item[]> {
    const { table } = this.#options;
    const items: Item[] = [];
    const deadlineMs = this.#deadline();
    for (let attempt = 1, wanted = keys.map(keyOf); ; attempt++) {
      const input = { RequestItems: { [table]: { Keys: wanted, ConsistentRead: true } } };
      const reply = await this.#send<BatchGetItemOutput>('BatchGetItem', input, deadlineMs);
      items.push(...(reply.Responses?.[table] ?? []).map(itemOf));
      wanted = reply.UnprocessedKeys?.[table]?.Keys ?? [];
      if (wanted.length === 0) return items;
      if (!(await backOff(attempt, deadlineMs)))
        throw engineDown('storage', `${wanted.length} keys stayed unprocessed`);
    }
  }

  async #write(operation: string, expressions: Expressions, input: object): Promise<Row | false> {
    const reply = await this.#send<UpdateItemOutput | false>(operation, {
      TableName: this.#options.table,
      UpdateExpression: expressions.update,
      ConditionExpression: expressions.condition,
      ...placeholdersOf(expressions),
      ...input,
    });
    return reply && itemOf(reply.Attributes ?? {});
  }

  #deadline(): number {
    return performance.now() + (this.#options.timeoutMs ?? STORAGE_TIMEOUT_MS);
  }

  /** A condition that failed gives false. */
  async #send<Output>(
    operation: string,
    input: object,
    deadlineMs = this.#deadline(),
  ): Promise<Output> {
    const { createsTable, table } = this.#options;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#wire.send(operation, input, deadlineMs - performance.now());
      } catch (error) {
        const { name, message } = error as Error;
        if (name === 'ConditionalCheckFailedException') return false as Output;
        const wasCreated =
          name === 'ResourceNotFoundException' &&
          createsTable &&
          (await createTable(this.#wire, table).then(
            () => true,
            () => false,
          ));
        const isPassingFault =
          READS.has(operation) &&
          !(error instanceof DynamoError && error.isRefusal) &&
          attempt < MAX_READ_TRIES;
        const mayRepeat = THROTTLED.has(name) || wasCreated || isPassingFault;
        if (!mayRepeat || !(await backOff(attempt, deadlineMs)))
          throw engineDown('storage', `${name}: ${message}`);
      }
    }
  }
}

/** False, and at once, if the wait would pass the deadline. */
async function backOff(attempt: number, deadlineMs: number): Promise<boolean> {
  const waitMs = Math.random() * Math.min(FIRST_BACKOFF_MS * 2 ** (attempt - 1), MAX_BACKOFF_MS);
  return performance.now() + waitMs < deadlineMs && sleep(waitMs, true);
}
