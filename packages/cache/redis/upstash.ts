/** Upstash's REST protocol. */
import { httpEndpoint, jsonOf } from '#net/http-endpoint';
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
  const endpoint = httpEndpoint(url);
  const headers: Record<string, string | string[]> = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
  };
  return {
    // Without this a script locks the whole database. Redis itself refuses the flag.
    scriptHeader: '#!lua flags=allow-key-locking\n',
    async send(command, script, keys, args) {
      const body = JSON.stringify([command.toLowerCase(), script, keys.length, ...keys, ...args]);
      const reply = await endpoint.post(headers, body, timeoutMs);
      if (reply.headers[SYNC_TOKEN]) headers[SYNC_TOKEN] = reply.headers[SYNC_TOKEN];
      return resultIn(jsonOf(reply));
    },
    close: endpoint.close,
  };
}

function resultIn({ result, error }: { result?: unknown; error?: unknown }): unknown {
  if (error) throw new Error(`${error}${adviceOn(String(error))}`);
  return result;
}

/** Neither of these quotas passes by itself, so the log says what to do. */
function adviceOn(error: string): string {
  if (error.includes('capacity quota exceeded'))
    return ' (the database is full, and even pulls need room: move it to a larger Upstash plan)';
  if (error.includes('max requests limit exceeded'))
    return " (the month's commands are used up: move the database to a paid Upstash plan)";
  return '';
}
