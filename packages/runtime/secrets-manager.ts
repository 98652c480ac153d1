import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';

const TIMEOUT_MS = 4000;

/** `id` is a name, or an ARN, which may be of another region. */
export async function fetchSecret(id: string): Promise<string> {
  const client = new SecretsManagerClient({ region: id.split(':')[3] });
  try {
    const { SecretString } = await client.send(new GetSecretValueCommand({ SecretId: id }), {
      abortSignal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return SecretString ?? '';
  } finally {
    client.destroy();
  }
}
