import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.ts';

const CORE = join(ROOT, 'packages/core');

/** Each may import only those before it. Files at the top of core are helpers that any may use. */
const LAYERS = 'model ports consistency recovery dead-letters delivery calls housekeeper'.split(
  ' ',
);

const layerOf = (file: string) => LAYERS.indexOf(file.split('/')[0]);

test("core's folders import each other in one direction", () => {
  const files = readdirSync(CORE, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /\/.*\.ts$/.test(file),
  );
  const upward = files.flatMap((file) =>
    [...readFileSync(join(CORE, file), 'utf8').matchAll(/from '(\.[^']+)'/g)]
      .map(([, path]) => join(dirname(file), path))
      .filter((imported) => layerOf(imported) > layerOf(file))
      .map((imported) => `${file} imports ${imported}`),
  );
  expect(upward).toEqual([]);
});
