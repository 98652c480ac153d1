import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { AwsV4Signer } from 'aws4fetch';
import type { ExpiringPassword } from './tcp.ts';

/** The longest that ElastiCache accepts. */
const LIFETIME_SECONDS = 900;

export interface IamLogin {
  /** The serverless cache's name, which is not its host's. */
  cacheName: string;
  region: string;
}

/** ElastiCache Serverless takes a presigned request, without its scheme, as an IAM user's password. */
export function iamPassword({ cacheName, region }: IamLogin): ExpiringPassword {
  const credentials = defaultProvider();
  return {
    lifetimeMs: LIFETIME_SECONDS * 1000,
    async create(user) {
      const query = new URLSearchParams({
        Action: 'connect',
        User: user,
        ResourceType: 'ServerlessCache',
        'X-Amz-Expires': String(LIFETIME_SECONDS),
      });
      const { url } = await new AwsV4Signer({
        ...(await credentials()),
        url: `http://${cacheName}/?${query}`,
        service: 'elasticache',
        region,
        signQuery: true,
        // By the clock that also judges the connection's age.
        datetime: new Date(Date.now()).toISOString().replace(/[:-]|\.\d+/g, ''),
      }).sign();
      return `${url.host}/${url.search}`;
    },
  };
}
