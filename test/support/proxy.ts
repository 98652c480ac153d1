/** A TCP proxy on loopback that can play a server that is down or hung, lose one reply, or drop idle connections. */
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';

export async function startProxy(targetUri: string) {
  let target = new URL(targetUri);
  const sockets = new Set<Socket>();
  const cutAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  let mode = 'pass';
  let doomed: RegExp | undefined;
  let purged = new Set<Socket>();
  let connections = 0;

  const server = createServer((client) => {
    if (mode === 'down') return client.destroy();
    connections++;
    const upstream = connect(Number(target.port), '127.0.0.1');
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket.setNoDelay());
      socket
        .on('error', () => {})
        .on('close', () => {
          sockets.delete(socket);
          if (!purged.has(other) || other === upstream) other.destroy();
        });
    }
    let losesReply = false;
    client.on('data', (data) => {
      if (purged.has(client)) return client.resetAndDestroy();
      if (doomed?.test(data.toString('latin1'))) [losesReply, doomed] = [true, undefined];
      if (mode !== 'hang') upstream.write(data);
    });
    upstream.on('data', (data) => {
      if (losesReply) client.destroy();
      else if (!purged.has(client)) client.write(data);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: server.address().port,
    uri: `${target.protocol}//127.0.0.1:${server.address().port}`,
    set(next: 'pass' | 'down' | 'hang') {
      // Bytes that were swallowed leave a stream that cannot go on.
      if (next === 'down' || mode === 'hang') cutAll();
      mode = next;
    },
    /** The next request that matches reaches the server; the connection breaks at its reply. */
    loseReplyTo(request: RegExp) {
      doomed = request;
    },
    /** As Lambda does: each open connection stays silent until it is written to, and is then reset. */
    purge() {
      purged = new Set(sockets);
    },
    /** New connections go there, as an endpoint's do after a failover. */
    redirect(uri: string) {
      target = new URL(uri);
    },
    /** How many it has accepted. */
    connections: () => connections,
    async remove() {
      server.close();
      cutAll();
    },
  };
}
