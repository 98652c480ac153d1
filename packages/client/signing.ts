/** Signature Version 4, for a gateway that is closed by IAM. Loaded only then. */
import { AwsV4Signer } from 'aws4fetch';

export interface AwsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface Unsigned {
  url: string;
  method: string;
  body?: string;
}

export type Sign = (request: Unsigned) => Promise<Record<string, string>>;

export async function createSigner(
  region: string,
  given?: AwsCredentials | (() => Promise<AwsCredentials>),
): Promise<Sign> {
  const source = given ?? (await import('@aws-sdk/credential-provider-node')).defaultProvider();
  return async (request) => {
    const { accessKeyId, secretAccessKey, sessionToken } =
      typeof source === 'function' ? await source() : source;
    const signer = new AwsV4Signer({
      ...request,
      accessKeyId,
      secretAccessKey,
      sessionToken,
      service: 'execute-api',
      region,
    });
    return Object.fromEntries((await signer.sign()).headers);
  };
}
