import { expect, test } from 'vitest';
import { ROUTES } from '#api';
import manifest from '#manifest' with { type: 'json' };
import committed from '../../docs/openapi.json' with { type: 'json' };
import { openApiDocument } from '../../packages/contract/openapi.ts';

test('docs/openapi.json is what `npm run openapi` writes', () => {
  expect(committed).toEqual(openApiDocument(manifest.version));
});

test('it describes exactly the routes that are served', () => {
  const described = Object.entries(committed.paths).map(
    ([path, item]) => `${Object.keys(item)} ${path}`,
  );
  expect(described).toEqual(ROUTES.map(({ method, path }) => `${method.toLowerCase()} ${path}`));
});
