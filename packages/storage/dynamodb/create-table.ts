import { CreateTableCommand, type DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { STORAGE_TIMEOUT_MS } from '../rows.ts';

/** For local endpoints. On AWS the table belongs to the deployment. */
export async function createTable(client: DynamoDBClient, table: string): Promise<void> {
  const command = new CreateTableCommand({
    TableName: table,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['pk', 'sk'].map((name) => ({ AttributeName: name, AttributeType: 'S' })),
    KeySchema: [
      { AttributeName: 'pk', KeyType: 'HASH' },
      { AttributeName: 'sk', KeyType: 'RANGE' },
    ],
  });
  try {
    await client.send(command, { abortSignal: AbortSignal.timeout(STORAGE_TIMEOUT_MS) });
  } catch (error) {
    if ((error as Error).name !== 'ResourceInUseException') throw error;
  }
}
