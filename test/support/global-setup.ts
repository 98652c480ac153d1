/** Builds the bundles, starts the servers that test files share, and says plainly which it could not. */
import './offline.ts';
import { execFileSync } from 'node:child_process';
import { findChromium, findProgram, findPrometheus, ROOT, TESTS_ALL_VERSIONS } from './programs.ts';
import {
  type Server,
  startCluster,
  startDynalite,
  startMongo,
  startMoto,
  startRedis,
  startReplicaSet,
} from './servers.ts';

const EVERYDAY = {
  redis: () => startRedis(),
  cluster: () => startCluster(),
  dynalite: startDynalite,
  mongodb: () => startMongo(),
};

const OTHER_VERSIONS = {
  'redis 6.2': () => startRedis('redis-6.2'),
  valkey: () => startRedis('valkey-9.1'),
  moto: startMoto,
  'mongodb replica set': startReplicaSet,
  'mongodb 7.0': () => startMongo('mongodb-7.0'),
};

const PINNED = ['node-24', 'cfn-lint-1.47', 'opensearch-3.5', 'otlp-proto', 'grpcurl-1.9'];
const UNPINNED = { prometheus: findPrometheus, chromium: findChromium };

export default async function setup({ provide }) {
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: ROOT, stdio: 'inherit' });
  const servers = new Map<string, Server>();
  const skipped: string[] = [];
  for (const [name, start] of Object.entries({
    ...EVERYDAY,
    ...(TESTS_ALL_VERSIONS && OTHER_VERSIONS),
  })) {
    try {
      servers.set(name, await start());
    } catch (error) {
      skipped.push(`SKIPPED the tests that need ${name}: ${error.message}`);
    }
  }
  const programs = [...PINNED, ...Object.keys(UNPINNED)].filter((name) => {
    try {
      return UNPINNED[name]?.() ?? findProgram(name, { exact: true });
    } catch (error) {
      skipped.push(`SKIPPED the tests that need ${name}: ${error.message}`);
      return false;
    }
  });
  provide('programs', programs);
  const removeAll = () => Promise.all([...servers.values()].map((server) => server.remove()));
  if (skipped.length > 0 && process.env.CI) {
    await removeAll();
    throw new Error(`In CI no server may be missing.\n${skipped.join('\n')}`);
  }
  provide('servers', Object.fromEntries([...servers].map(([name, { uri }]) => [name, uri])));

  return async () => {
    await removeAll();
    for (const line of skipped) console.warn(line);
  };
}
