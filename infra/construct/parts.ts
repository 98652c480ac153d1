/** The parts of a function's bundle that only some stacks use, and that the others do not upload. */
import type { DeckardQueueProps } from './props.ts';

interface Part {
  /** The module that is imported when it is needed. */
  source: string;
  isUsed(props: DeckardQueueProps, entry: string): boolean;
}

const isUpstash = ({ cache }: DeckardQueueProps): boolean =>
  (cache?.type ?? 'upstash') === 'upstash';
const isMongo = ({ storage }: DeckardQueueProps): boolean => storage?.type === 'mongodb';

export const PARTS: Part[] = [
  { source: 'packages/cache/memory/cache.ts', isUsed: () => false },
  { source: 'packages/storage/memory/storage.ts', isUsed: () => false },
  { source: 'packages/storage/sqlite/storage.ts', isUsed: () => false },
  { source: 'packages/cache/redis/upstash.ts', isUsed: isUpstash },
  { source: 'packages/cache/redis/tcp.ts', isUsed: (props) => !isUpstash(props) },
  {
    source: 'packages/cache/redis/iam-password.ts',
    isUsed: ({ cache }) => cache?.type === 'elasticache-public',
  },
  { source: 'packages/storage/dynamodb/storage.ts', isUsed: (props) => !isMongo(props) },
  { source: 'packages/storage/mongodb/storage.ts', isUsed: isMongo },
  { source: 'packages/telemetry/prometheus.ts', isUsed: (_, entry) => entry === 'admin' },
  { source: 'packages/telemetry/otlp.ts', isUsed: ({ tracing }) => tracing?.type === 'otlp' },
  { source: 'packages/telemetry/xray.ts', isUsed: ({ tracing }) => tracing?.type === 'xray' },
];

/** The chunks of one function's bundle: those that it always needs, and by source those that only a part does. */
export interface Bundle {
  entry: string;
  chunks: string[];
  parts: Record<string, string[]>;
}

/** Beside the chunks, which all functions share. It has a Bundle for each. */
export const BUNDLES_FILE = 'bundles.json';

export function chunksInUse(
  { chunks, parts }: Bundle,
  props: DeckardQueueProps,
  entry: string,
): string[] {
  const used = PARTS.flatMap(({ source, isUsed }) => (isUsed(props, entry) && parts[source]) || []);
  return [...new Set([...chunks, ...used])];
}
