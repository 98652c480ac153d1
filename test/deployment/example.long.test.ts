/** The README's serverless app: synthesized as `cdk` would, deployed on the stand-in, and run. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';
import { blocksOf } from '../support/readme.ts';
import { canRun, deployed } from './deployed.ts';
import { newFolder } from './synthesize.ts';
import { followTime } from './woken.ts';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const EXAMPLE = join(ROOT, 'examples/serverless');

/** The person who deploys it. */
const ADMINISTRATOR = {
  Admin: { Type: 'AWS::IAM::Role' },
  AdminPolicy: {
    Type: 'AWS::IAM::Policy',
    Properties: {
      Roles: ['Admin'],
      PolicyDocument: { Statement: [{ Effect: 'Allow', Action: '*', Resource: '*' }] },
    },
  },
};

async function synthesized() {
  const folder = newFolder();
  await promisify(execFile)('sh', ['-c', JSON.parse(read(EXAMPLE, 'cdk.json')).app], {
    cwd: EXAMPLE,
    env: { ...process.env, CDK_OUTDIR: folder },
  });
  const template = JSON.parse(read(folder, 'Sync.template.json'));
  Object.assign(template.Resources, ADMINISTRATOR);
  return { template, folder };
}

test('the README shows the example as it is', () => {
  const { app, handler } = blocksOf();
  expect([app, handler]).toEqual([read(EXAMPLE, 'app.ts'), read(EXAMPLE, 'sync.ts')]);
});

describe.skipIf(!canRun)('the example', () => {
  const it = followTime(deployed({}, undefined, undefined, { synthesized }));
  const syncs = () => it.cloud.logLines().filter((line) => line.startsWith('Syncing'));

  test('syncs a customer at once, and again at its next slot from its breakpoint', async () => {
    const { now_ms } = await it.call('list-queues', {});
    const schedule = { every_ms: 15 * 60_000, anchor_at_ms: now_ms };
    await it.call('add', { messages: [{ queue: 'sync', id: 'acme', schedule, run_at_ms: 1 }] });
    await it.pass(15 * 60_000 - 1);
    await expect.poll(syncs).toEqual(['Syncing acme since the start']);
    await it.pass(1);
    await expect.poll(() => syncs()[1]).toMatch(/^Syncing acme since 20/);
    expect(it.cloud.mappings).toMatchObject([{ invocations: 2, errors: [] }]);
  });
});
