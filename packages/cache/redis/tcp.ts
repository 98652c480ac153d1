import { isIP } from 'node:net';
import { unescape as unescapeUrl } from 'node:querystring';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { MAX_IDLE_MS, Reconnecting, within } from '#core';
import { REDIS_TIMEOUT_MS, type Transport } from './transport.ts';

export interface TcpOptions {
  /** `redis://` or, for TLS, `rediss://`. */
  uri: string;
  cluster: boolean;
  timeoutMs?: number;
}

interface Address {
  host?: string;
  port?: number;
}

interface Connection {
  client: Redis | Cluster;
  ready?: Promise<void>;
  pingedAtMs: number;
}

/**
 * Connects on demand, and starts afresh after any failure of the connection. ioredis's own
 * reconnection would resend unanswered commands, and relies on timers that a frozen Lambda stops.
 */
export function tcpTransport(options: TcpOptions): Transport {
  const { timeoutMs = REDIS_TIMEOUT_MS } = options;
  /** The node that the URI names may be the one that has failed. */
  let knownNodes: Address[] = [];

  function open(): Connection {
    const client = newClient(options, knownNodes);
    if (client instanceof Cluster) {
      client.once('ready', () => {
        knownNodes = client.nodes().map(({ options: { host, port } }) => ({ host, port }));
      });
    }
    return { client, pingedAtMs: Date.now() };
  }

  const connections = new Reconnecting({
    open,
    close: ({ client }) => client.disconnect(),
    hasEnded: ({ client }) => client.status === 'end',
  });

  return {
    scriptHeader: '',
    send: (command, script, keys, args) =>
      connections.use(async (connection, discard) => {
        let isConnected = false;
        try {
          connection.ready ??= connect(connection.client);
          await within(timeoutMs, connection.ready);
          isConnected = true;
          const reply = connection.client.call(command, script, keys.length, ...keys, ...args);
          keepNodesBusy(connection);
          return await within(timeoutMs, reply);
        } catch (error) {
          if (!(isConnected && isUsableAfter(error as Error))) discard();
          throw error;
        }
      }),
    close: () => connections.close(),
  };
}

/** Traffic to one node of a cluster keeps the client in use, while its other connections could sit idle. */
function keepNodesBusy(connection: Connection): void {
  const { client, pingedAtMs } = connection;
  if (!(client instanceof Cluster) || Date.now() - pingedAtMs <= MAX_IDLE_MS) return;
  connection.pingedAtMs = Date.now();
  // A connection that fails its ping is closed, and the next command for that node opens another.
  for (const node of client.nodes()) if (node.status === 'ready') node.ping().catch(() => {});
}

/** READONLY comes from a former primary: its address must be looked up again. */
function isUsableAfter({ name, message }: Error): boolean {
  return name === 'ReplyError' && !message.includes('READONLY');
}

function newClient({ uri, cluster }: TcpOptions, knownNodes: Address[]): Redis | Cluster {
  const url = new URL(uri);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = Number(url.port || 6379);
  const nodeOptions = {
    username: unescapeUrl(url.username) || undefined,
    password: unescapeUrl(url.password) || undefined,
    tls: url.protocol === 'rediss:' ? { servername: isIP(host) ? undefined : host } : undefined,
    // Redis 5.0 has only this protocol.
    protocol: 2,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    disableClientInfo: true,
    disconnectTimeout: 100,
  } satisfies RedisOptions;
  return cluster
    ? new Cluster([{ host, port }, ...knownNodes], {
        lazyConnect: true,
        redisOptions: nodeOptions,
        clusterRetryStrategy: null,
        // Any other value resends a command whose connection closed. Redirections are still followed.
        retryDelayOnFailover: 0,
        // ElastiCache's certificates name hosts, so a name must not be replaced by its address.
        dnsLookup: (name, done) => done(null, name),
      })
    : new Redis({
        ...nodeOptions,
        host,
        port,
        db: Number(url.pathname.slice(1)),
        lazyConnect: true,
        retryStrategy: null,
      });
}

/** `connect` rejects with "Connection is closed"; the event has the reason, such as a bad password. */
function connect(client: Redis | Cluster): Promise<void> {
  return new Promise((resolve, reject) => {
    client.on('error', (error: Error & { lastNodeError?: Error }) =>
      reject(error.lastNodeError ?? error),
    );
    client.connect().then(resolve, reject);
  });
}
