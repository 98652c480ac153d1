import type { CreateTableInput } from '@aws-sdk/client-dynamodb';
import { STORAGE_TIMEOUT_MS } from '../rows.ts';
import type { Wire } from './wire.ts';

/** For local endpoints. On AWS the table belongs to the deployment. */
export async function createTable(wire: Wire, table: string): Promise<void> {
  const input: CreateTableInput = {
    TableName: table,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['pk', 'sk'].map((name) => ({ AttributeName: name, AttributeType: 'S' })),
    KeySchema: [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: 'sk', KeyType: 'RANGE' },
    ],
  };
  try {
    await wire.send('CreateTable', input, STORAGE_TIMEOUT_MS);
  } catch (error) {
    if ((error as Error).name !== 'ResourceInUseException') throw error;
  }
}
