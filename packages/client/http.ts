/** Sends a request with Node's own client, which takes a fraction of the CPU that `fetch` does. */
import http from 'node:http';
import https from 'node:https';

export type Send = (
  url: string,
  init: { method: string; headers: Record<string, string>; body?: string; signal: AbortSignal },
) => Promise<[status: number, text: string]>;

export const sendByNode: Send = (url, { method, headers, body, signal }) =>
  new Promise((resolve, reject) => {
    const { request } = /^https:/i.test(url) ? https : http;
    request(url, { method, headers, signal }, (response) => {
      const parts: Buffer[] = [];
      response.on('data', (part: Buffer) => parts.push(part));
      response.on('end', () =>
        resolve([response.statusCode ?? 0, Buffer.concat(parts).toString()]),
      );
      response.on('error', reject);
    })
      .on('error', reject)
      .end(body);
  });
