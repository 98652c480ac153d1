/** The real programs that telemetry goes to. */

import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { freePort } from './processes.ts';
import { findProgram, findPrometheus, ROOT } from './programs.ts';
import { launch } from './servers.ts';

export function startPrometheus(target: string) {
  return launch('http', /Server is ready/, (port, folder) => {
    const job = {
      job_name: 'deckard',
      scrape_interval: '200ms',
      static_configs: [{ targets: [target] }],
    };
    writeFileSync(join(folder, 'config.yml'), JSON.stringify({ scrape_configs: [job] }));
    return [
      findPrometheus().prometheus,
      `--config.file=${folder}/config.yml`,
      `--storage.tsdb.path=${folder}/data`,
      `--web.listen-address=127.0.0.1:${port}`,
    ];
  });
}

export async function startOtlpReceiver() {
  const python = findProgram('otlp-proto', { exact: true });
  const server = await launch('http', /Receiving/, (port) => [
    python,
    join(ROOT, 'test/support/otlp-receiver.py'),
    port,
  ]);
  const spans = () =>
    (server.process.output.match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
  return { ...server, spans };
}

/** It refuses root, and writes in its home. So it gets a home of its own, and as root runs as nobody. */
export function startOpenSearch() {
  const prefix = dirname(dirname(findProgram('opensearch-3.5', { exact: true })));
  const installed = join(prefix, 'libexec/opensearch');
  const isRoot = process.getuid() === 0;
  return launch('http', /recovered \[\d+\] indices/, async (port, home) => {
    for (const name of ['bin', 'config'])
      cpSync(join(installed, name), join(home, name), { recursive: true });
    for (const name of ['lib', 'agent']) symlinkSync(join(installed, name), join(home, name));
    for (const name of ['plugins', 'logs', 'modules']) mkdirSync(join(home, name));
    cpSync(join(installed, 'modules/transport-netty4'), join(home, 'modules/transport-netty4'), {
      recursive: true,
    });
    if (isRoot) execFileSync('chown', ['-R', 'nobody', home]);
    const settings = {
      'discovery.type': 'single-node',
      'network.host': '127.0.0.1',
      'http.port': port,
      'transport.port': await freePort(),
      'cluster.routing.allocation.disk.threshold_enabled': false,
    };
    return [
      ...(isRoot ? ['setpriv', '--reuid=nobody', '--regid=65534', '--clear-groups'] : []),
      'env',
      `OPENSEARCH_JAVA_HOME=${prefix}/lib/jvm`,
      `OPENSEARCH_TMPDIR=${home}/logs`,
      'OPENSEARCH_JAVA_OPTS=-Xms400m -Xmx400m -XX:TieredStopAtLevel=1',
      join(home, 'bin/opensearch'),
      ...Object.entries(settings).map(([name, value]) => `-E${name}=${value}`),
    ];
  });
}
