/** The AWS SDK's own signer, by which tests judge ours. */
import { createHash, createHmac } from 'node:crypto';
import { SignatureV4 } from '@smithy/signature-v4';

class Sha256 {
  constructor(secret?) {
    this.hash = secret ? createHmac('sha256', secret) : createHash('sha256');
  }
  update(data) {
    this.hash.update(data);
  }
  async digest() {
    return this.hash.digest();
  }
}

export const sdkSigner = (options) =>
  new SignatureV4({ ...options, sha256: Sha256, applyChecksum: false });

/** The query of the password that ElastiCache Serverless expects. */
export async function presignConnect({ cacheName, user, region, credentials, atMs }) {
  const { query } = await sdkSigner({ credentials, region, service: 'elasticache' }).presign(
    {
      method: 'GET',
      path: '/',
      headers: { host: cacheName },
      query: { Action: 'connect', User: user, ResourceType: 'ServerlessCache' },
    },
    { expiresIn: 900, signingDate: new Date(atMs) },
  );
  return query;
}
