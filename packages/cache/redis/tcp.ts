import { isIP } from 'node:net';
import { unescape as unescapeUrl } from 'node:querystring';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { MAX_IDLE_MS, Reconnecting, within } from '#core';
import { REDIS_TIMEOUT_MS, type Transport } from './transport.ts';

export interface ExpiringPassword {
  lifetimeMs: number;
  create(user: string): Promise<string>;
}

/** Leaves a margin for a request under way, and for clocks that differ. */
const USED_SHARE_OF_LIFETIME = 2 / 3;

export interface TcpOptions {
  /** `redis://` or, for TLS, `rediss://`. */
  uri: string;
  cluster: boolean;
  /** In place of one in the URI. */
  password?: ExpiringPassword;
  timeoutMs?: number;
}

interface Address {
  host?: string;
  port?: number;
}

type Client = Redis | Cluster;

interface Connection {
  /** Made at the first command, once its password is known. */
  client?: Client;
  ready?: Promise<Client>;
  pingedAtMs: number;
}

/**
 * Connects on demand, and starts afresh after any failure of the connection. ioredis's own
 * reconnection would resend unanswered commands, and relies on timers that a frozen Lambda stops.
 */
export function tcpTransport(options: TcpOptions): Transport {
  const { password, timeoutMs = REDIS_TIMEOUT_MS } = options;
  /** The node that the URI names may be the one that has failed. */
  let knownNodes: Address[] = [];

  async function logIn(connection: Connection): Promise<Client> {
    const signed = password && (await within(timeoutMs, password.create(userOf(options.uri))));
    const client = newClient(options, knownNodes, signed);
    connection.client = client;
    await connect(client);
    if (client instanceof Cluster)
      knownNodes = client.nodes().map(({ options: { host, port } }) => ({ host, port }));
    return client;
  }

  const connections = new Reconnecting<Connection>({
    open: () => ({ pingedAtMs: Date.now() }),
    close: ({ client }) => client?.disconnect(),
    hasEnded: ({ client }) => client?.status === 'end',
    // A cluster client may connect to a node at any time, with the password that it began with.
    // This also ends a connection long before ElastiCache would, which is after 12 hours.
    maxAgeMs: password && password.lifetimeMs * USED_SHARE_OF_LIFETIME,
  });

  return {
    scriptHeader: '',
    send: (command, script, keys, args) =>
      connections.use(async (connection, discard) => {
        let isConnected = false;
        try {
          connection.ready ??= logIn(connection);
          const client = await within(timeoutMs, connection.ready);
          isConnected = true;
          const reply = client.call(command, script, keys.length, ...keys, ...args);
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

const userOf = (uri: string): string => unescapeUrl(new URL(uri).username);

function newClient({ uri, cluster }: TcpOptions, knownNodes: Address[], signed?: string): Client {
  const url = new URL(uri);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const port = Number(url.port || 6379);
  const nodeOptions = {
    username: userOf(uri) || undefined,
    password: signed || unescapeUrl(url.password) || undefined,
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
        // The default is a second, which TLS and a check by IAM may take. There is no other node to try.
        ...(signed && { slotsRefreshTimeout: REDIS_TIMEOUT_MS }),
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
function connect(client: Client): Promise<void> {
  return new Promise((resolve, reject) => {
    client.on('error', (error: Error & { lastNodeError?: Error }) =>
      reject(error.lastNodeError ?? error),
    );
    client.connect().then(resolve, reject);
  });
}
