import { test } from 'vitest';
import { servers } from '../support/engines.ts';
import { drill, STORAGE_NAMES } from './drill.ts';

const TOTAL = 3000;

// Together, since each spends most of its time waiting for the killed reader's lease to end.
test.concurrent.for(STORAGE_NAMES)(
  'every dead letter is seen, and %s is left nearly empty',
  async (storage, { expect, skip }) => {
    skip(storage !== 'memory' && !(servers.redis && servers[storage]));
    const { itemsBefore, itemsAfter, ...report } = await drill(storage, servers, TOTAL);
    expect(report).toMatchObject({
      redriven: TOTAL / 4,
      seen: TOTAL,
      stats: { entries: 0, bytes: 0, cleanedEvents: (TOTAL * 3) / 4 },
    });
    expect(itemsBefore).toBeGreaterThan(TOTAL);
    // The log's ledger, the prefix's settings, and the recovery task's checkpoint.
    expect(itemsAfter).toBeLessThanOrEqual(3);
  },
);
