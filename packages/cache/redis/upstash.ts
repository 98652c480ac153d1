/** Upstash's REST protocol. Its own client goes through `fetch`, whose idle connections cannot be closed. */
import http from 'node:http';
import https from 'node:https';
import { MAX_IDLE_MS, Reconnecting, wasReset } from '#core';
import { REDIS_TIMEOUT_MS, type Transport } from './transport.ts';

export interface UpstashOptions {
  url: string;
  token: string;
  timeoutMs?: number;
}

/** Sent back with the next request, it keeps a replica that is behind from answering. */
const SYNC_TOKEN = 'upstash-sync-token';

export function upstashTransport({
  url,
  token,
  timeoutMs = REDIS_TIMEOUT_MS,
}: UpstashOptions): Transport {
  const { Agent, request } = /^https:/i.test(url) ? https : http;
  const agents = new Reconnecting({
    open: () => new Agent({ keepAlive: true, timeout: MAX_IDLE_MS }),
    close: (agent) => agent.destroy(),
  });
  const headers: http.OutgoingHttpHeaders = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
  };

  const post = (agent: http.Agent, body: string): Promise<string> =>
    new Promise((resolve, reject) => {
      const signal = AbortSignal.timeout(timeoutMs);
      const fail = (error: Error): void =>
        reject(signal.aborted ? new Error(`timed out after ${timeoutMs} ms`) : error);
      request(url, { method: 'POST', agent, headers, signal }, (response) => {
        if (response.headers[SYNC_TOKEN]) headers[SYNC_TOKEN] = response.headers[SYNC_TOKEN];
        let text = '';
        response.setEncoding('utf8').on('data', (part: string) => {
          text += part;
        });
        response.on('end', () => resolve(text)).on('error', fail);
      })
        .on('error', fail)
        .end(body);
    });

  return {
    // Without this a script locks the whole database. Redis itself refuses the flag.
    scriptHeader: '#!lua flags=allow-key-locking\n',
    send: (command, script, keys, args) =>
      agents.use(async (agent, discard) => {
        const body = JSON.stringify([command.toLowerCase(), script, keys.length, ...keys, ...args]);
        try {
          return resultIn(await post(agent, body));
        } catch (error) {
          if (wasReset(error)) discard();
          throw error;
        }
      }),
    close: () => agents.close(),
  };
}

function resultIn(text: string): unknown {
  const { result, error } = parseReply(text);
  if (error) throw new Error(`${error}${adviceOn(String(error))}`);
  return result;
}

function parseReply(text: string): { result?: unknown; error?: unknown } {
  try {
    return Object(JSON.parse(text));
  } catch {
    // The parser's own message quotes the reply.
    throw new Error('the reply is not JSON');
  }
}

/** Neither of these quotas passes by itself, so the log says what to do. */
function adviceOn(error: string): string {
  if (error.includes('capacity quota exceeded'))
    return ' (the database is full, and even pulls need room: move it to a larger Upstash plan)';
  if (error.includes('max requests limit exceeded'))
    return " (the month's commands are used up: move the database to a paid Upstash plan)";
  return '';
}
