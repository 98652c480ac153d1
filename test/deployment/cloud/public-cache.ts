/** Plays ElastiCache's public endpoint in front of a real cluster of one node: TLS 1.3, then IAM. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { presignConnect } from '../../support/sdk-signer.ts';
import { startCluster } from '../../support/servers.ts';
import { newFolder } from '../synthesize.ts';
import { roleMay } from './iam.ts';
import { REGION, type Stack } from './template.ts';

const AUTH = /^\*3\r\n\$4\r\nauth\r\n\$\d+\r\n(.*)\r\n\$\d+\r\n(.*)\r\n/i;
const PASSWORD_LIFETIME_MS = 15 * 60_000;

function createCertificate() {
  const folder = newFolder();
  const line =
    'req -x509 -newkey ed25519 -nodes -subj /CN=cache -addext subjectAltName=DNS:localhost -keyout key -out cert';
  execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'ignore' });
  return { key: join(folder, 'key'), cert: join(folder, 'cert') };
}

async function verdictOn(stack: Stack, user: string, password: string, nowMs: number) {
  const [{ id, ServerlessCacheName: cacheName }] = stack.all('ElastiCache::ServerlessCache');
  const query = Object.fromEntries(new URLSearchParams(password.replace(`${cacheName}/?`, '')));
  const [role] = query['X-Amz-Credential'].split('/');
  const atMs = Date.parse(
    query['X-Amz-Date'].replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'),
  );
  const credentials = { accessKeyId: role, secretAccessKey: 'test' };
  const expected = await presignConnect({ cacheName, user, region: REGION, credentials, atMs });
  if (!isDeepStrictEqual(query, expected)) return 'wrongly signed';
  if (Math.abs(nowMs - atMs) > PASSWORD_LIFETIME_MS) return 'expired';
  const resources = [id, stack.arn('elasticache', `user:${user}`)];
  return resources.every((each) => roleMay(stack, role, 'elasticache:Connect', each))
    ? 'accepted'
    : 'denied';
}

/** The stack is asked for at each login, since it can be deployed only once the port is known. */
export async function startPublicCache(stackOf: () => Stack, now: () => number) {
  const { key, cert } = createCertificate();
  const logins: { password: string; verdict: string }[] = [];
  const tls = { key: readFileSync(key), cert: readFileSync(cert), minVersion: 'TLSv1.3' };

  const server = createServer(tls, (client) => {
    let received = '';
    client
      .on('error', () => {})
      .on('data', async function logIn(data) {
        received += data;
        const [command, user, password] = AUTH.exec(received) ?? [];
        if (!command) return;
        client.off('data', logIn).pause();
        const verdict = await verdictOn(stackOf(), user, password, now());
        logins.push({ password, verdict });
        if (verdict !== 'accepted') {
          client.resume().end('-WRONGPASS invalid username-password pair or user is disabled.\r\n');
          return;
        }
        client.write('+OK\r\n');
        const redis = connect(cluster.nodes[0].port, '127.0.0.1').on('error', () =>
          client.destroy(),
        );
        redis.write(received.slice(command.length));
        client
          .on('close', () => redis.destroy())
          .pipe(redis)
          .pipe(client);
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  // The node gives the endpoint's address as its own, so that a cluster client never goes around it.
  const cluster = await startCluster(1, () => [
    ...['--cluster-announce-hostname', 'localhost', '--cluster-announce-port', port],
    ...['--cluster-preferred-endpoint-type', 'hostname'],
  ]);

  return {
    certificate: cert,
    logins,
    /** The template, with this endpoint as its cache's. */
    placeIn: (template) =>
      JSON.parse(JSON.stringify(template), (_, value) => {
        const attribute = value?.['Fn::GetAtt']?.[1];
        return { 'Endpoint.Address': 'localhost', 'Endpoint.Port': port }[attribute] ?? value;
      }),
    async remove() {
      server.close();
      await cluster.remove();
    },
  };
}
