import { isIP } from 'node:net';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { within } from '#core';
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
  ready: Promise<void>;
  commandsInFlight: number;
}

/**
 * Connects on demand, and starts afresh after any failure of the connection. ioredis's own
 * reconnection would resend unanswered commands, and relies on timers that a frozen Lambda stops.
 */
export function tcpTransport(options: TcpOptions): Transport {
  const { timeoutMs = REDIS_TIMEOUT_MS } = options;
  let current: Connection | undefined;
  /** The node that the URI names may be the one that has failed. */
  let knownNodes: Address[] = [];

  function open(): Connection {
    const connection = connect(options, knownNodes);
    const { client } = connection;
    if (client instanceof Cluster) {
      client.once('ready', () => {
        knownNodes = client.nodes().map(({ options: { host, port } }) => ({ host, port }));
      });
    }
    return connection;
  }

  return {
    scriptHeader: '',
    async send(command, script, keys, args) {
      if (!current || current.client.status === 'end') current = open();
      const connection = current;
      let isConnected = false;
      connection.commandsInFlight++;
      try {
        await within(timeoutMs, connection.ready);
        isConnected = true;
        const reply = connection.client.call(command, script, keys.length, ...keys, ...args);
        return await within(timeoutMs, reply);
      } catch (error) {
        const isUsable = isConnected && isUsableAfter(error as Error);
        if (!isUsable && current === connection) current = undefined;
        throw error;
      } finally {
        // Commands to a cluster's other nodes get to finish first.
        connection.commandsInFlight--;
        if (connection.commandsInFlight === 0 && current !== connection) {
          connection.client.disconnect();
        }
      }
    },
    async close() {
      current?.client.disconnect();
      current = undefined;
    },
  };
}

/** READONLY comes from a former primary: its address must be looked up again. */
function isUsableAfter({ name, message }: Error): boolean {
  return name === 'ReplyError' && !message.includes('READONLY');
}

function connect({ uri, cluster }: TcpOptions, knownNodes: Address[]): Connection {
  const url = new URL(uri);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = Number(url.port || 6379);
  const nodeOptions = {
    username: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
    tls: url.protocol === 'rediss:' ? { servername: isIP(host) ? undefined : host } : undefined,
    // Redis 5.0 has only this protocol.
    protocol: 2,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    disableClientInfo: true,
    disconnectTimeout: 100,
  } satisfies RedisOptions;
  const client = cluster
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

  // `connect` rejects with "Connection is closed"; the event has the reason, such as a bad password.
  const ready = new Promise<void>((resolve, reject) => {
    client.on('error', (error: Error & { lastNodeError?: Error }) =>
      reject(error.lastNodeError ?? error),
    );
    client.connect().then(resolve, reject);
  });
  return { client, ready, commandsInFlight: 0 };
}
