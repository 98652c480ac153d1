import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';

const TIMEOUT_MS = 4000;

const client = new SecretsManagerClient({});

export async function fetchSecret(id: string): Promise<string> {
  const { SecretString } = await client.send(new GetSecretValueCommand({ SecretId: id }), {
    abortSignal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return SecretString ?? '';
}
