import { Redis } from '@upstash/redis';
import { REDIS_TIMEOUT_MS, type Transport } from './transport.ts';

export interface UpstashOptions {
  url: string;
  token: string;
  timeoutMs?: number;
}

export function upstashTransport({
  url,
  token,
  timeoutMs = REDIS_TIMEOUT_MS,
}: UpstashOptions): Transport {
  const client = new Redis({
    url,
    token,
    // By default it would turn the id "123" into a number, and resend a script whose reply was lost.
    automaticDeserialization: false,
    retry: false,
    enableAutoPipelining: false,
    enableTelemetry: false,
    // Given a signal rather than a function, it reports a timeout as a null result.
    signal: () => AbortSignal.timeout(timeoutMs),
  });
  return {
    // Without this a script locks the whole database. Redis itself refuses the flag.
    scriptHeader: '#!lua flags=allow-key-locking\n',
    async send(command, script, keys, args) {
      try {
        return await (command === 'EVAL'
          ? client.eval(script, keys, args)
          : client.evalsha(script, keys, args));
      } catch (error) {
        throw new Error(withoutQuotes(error as Error));
      }
    },
    close: async () => {},
  };
}

/** The client's errors quote the command, or a reply that it could not parse. */
function withoutQuotes({ name, message, cause }: Error): string {
  if (name === 'UpstashJSONParseError') return 'the reply is not JSON';
  const reason = message.split(', command was:', 1)[0] as string;
  return cause instanceof Error ? `${reason}: ${cause.message}` : reason;
}
