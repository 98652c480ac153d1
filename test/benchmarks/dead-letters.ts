/** The dead-letter drill at full size, on each storage: npm run bench:dead-letters [-- COUNT] */
import '../support/offline.ts';
import { drill, STORAGE_NAMES } from '../dead-letters/drill.ts';
import { startDynalite, startMongo, startRedis } from '../support/servers.ts';

const total = Number(process.argv[2] ?? 40_000);
const servers = {
  redis: await startRedis(),
  mongodb: await startMongo(),
  dynalite: await startDynalite(),
};
const uris = Object.fromEntries(Object.entries(servers).map(([name, { uri }]) => [name, uri]));
const rows = {};
for (const storage of STORAGE_NAMES) {
  const { stats, seconds, ...counts } = await drill(storage, uris, total);
  rows[storage] = {
    ...counts,
    entries: stats.entries,
    bytes: stats.bytes,
    cleaned: stats.cleanedEvents,
    ...seconds,
  };
}
await Promise.all(Object.values(servers).map((server) => server.remove()));
console.table(rows);
