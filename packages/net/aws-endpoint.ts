/**
 * Signed posts to one AWS address. Not with the AWS SDK: that copies Lambda's trace header onto each
 * call, and Lambda then stops a cycle of work as a loop.
 */
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { AwsV4Signer } from 'aws4fetch';
import { type HttpReply, httpEndpoint, type PostOptions } from './http-endpoint.ts';

export type AwsPost = (
  headers: Record<string, string>,
  body: string,
  timeoutMs: number,
  options?: PostOptions,
) => Promise<HttpReply>;

export function awsEndpoint(url: string, service: string, region: string | undefined): AwsPost {
  const credentials = defaultProvider();
  const endpoint = httpEndpoint(url);
  return async (headers, body, timeoutMs, options) => {
    const request = { url, method: 'POST', headers, body, service, region };
    const signed = await new AwsV4Signer({ ...(await credentials()), ...request }).sign();
    return endpoint.post(Object.fromEntries(signed.headers), body, timeoutMs, options);
  };
}
