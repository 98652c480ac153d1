import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, test } from 'vitest';
import { ENTRY_LINE_LUA } from '#cache/redis/entry-line-lua';
import { CONSTANTS } from '#cache/redis/scripts';
import { findLuacheck, ROOT } from '../support/programs.ts';

const LUA = join(ROOT, 'packages/cache/redis/lua');

/** What Lua 5.1 and 5.4 share, and what Redis, or the embedded host in its place, adds. */
const AS_A_SCRIPT = [
  ...['--std', 'min', '--read-globals', 'redis', 'KEYS', 'ARGV', 'unpack'],
  ...Object.keys(CONSTANTS),
];

/** It gives the scripts their globals, and trades three more with packages/cache/memory. */
const AS_THE_HOST = [
  ...['--std', 'lua54', '--globals', 'redis', 'KEYS', 'ARGV', 'unpack', 'tonumber'],
  ...['load_script', 'run_script', '--read-globals', 'run_command'],
];

function expectNoFindings(options: string[], paths: string[], input?: string) {
  const args = ['--no-config', '--codes', '--formatter', 'plain', '--no-max-line-length'];
  const { status, stdout, stderr } = spawnSync(findLuacheck(), [...paths, ...args, ...options], {
    cwd: LUA,
    input,
    encoding: 'utf8',
  });
  expect({ findings: stdout + stderr, status }).toEqual({ findings: '', status: 0 });
}

describe.skipIf(!inject('programs').includes('luacheck'))('luacheck accepts', () => {
  test('the scripts and their modules', () => {
    expectNoFindings(
      AS_A_SCRIPT,
      readdirSync(LUA).filter((name) => name !== 'embedded'),
    );
  });

  test('the module that is generated', () => expectNoFindings(AS_A_SCRIPT, ['-'], ENTRY_LINE_LUA));

  test('the embedded host', () => expectNoFindings(AS_THE_HOST, ['embedded']));
});
