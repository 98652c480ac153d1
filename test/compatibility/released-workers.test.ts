/** Today's service answers each released worker's recorded requests as that release's own service did. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';
import { onEachStack } from '../support/service.ts';
import { gistOf } from './worker-scenario.ts';

const FOLDER = join(ROOT, 'test/fixtures/workers');

onEachStack((open) =>
  test.each(readdirSync(FOLDER))('the worker recorded in %s still works', async (file) => {
    const { call } = await open();
    const receipts = new Map();
    const withReceipt = (_, value) =>
      value?.receipt ? { ...value, receipt: receipts.get(value.id) } : value;
    for (const line of readFileSync(join(FOLDER, file), 'utf8').trim().split('\n')) {
      const { name, request, gist } = JSON.parse(line, withReceipt);
      const reply = await call(name, request);
      for (const { id, receipt } of reply.messages ?? []) receipts.set(id, receipt);
      expect(gistOf(reply), `${name} ${JSON.stringify(request)}`).toEqual(gist);
    }
  }),
);
