import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Plugin } from 'esbuild';
import { consoleFiles } from '#console/files';
import manifest from '#manifest' with { type: 'json' };
import { filesIn, ROOT } from './files.ts';

/** Without indentation or comments, but line for line, for Redis's error messages. */
export const inlineLua: Plugin = {
  name: 'inline-lua',
  setup({ onLoad }) {
    onLoad({ filter: /redis\/lua-files\.ts$/ }, () => {
      const folder = 'packages/cache/redis/lua';
      const texts = filesIn(folder, '.lua').map((name) => [
        name,
        readFileSync(join(ROOT, folder, `${name}.lua`), 'utf8').replace(
          /^ *(--.*)?| +-- [^'\n]*$/gm,
          '',
        ),
      ]);
      const packed = gzipSync(JSON.stringify(Object.fromEntries(texts))).toString('base64');
      return {
        contents: `import { gunzipSync } from 'node:zlib';
          const texts = JSON.parse(gunzipSync(Buffer.from('${packed}', 'base64')));
          export const luaFile = (name) => texts[name];`,
      };
    });
  },
};

export const inlineConsole: Plugin = {
  name: 'inline-console',
  setup: ({ onLoad }) =>
    onLoad({ filter: /console\/files\.ts$/ }, async () => ({
      contents: `export const consoleFiles = () => (${JSON.stringify(await consoleFiles())});`,
    })),
};

/** Lambda puts a function's credentials in its environment, so the SDK's other sources are dead weight. */
export const lambdaCredentials: Plugin = {
  name: 'lambda-credentials',
  setup: ({ onLoad }) =>
    onLoad({ filter: /@aws-sdk\/credential-provider-node\/dist-es\/index\.js$/ }, ({ path }) => ({
      contents: "export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';",
      resolveDir: dirname(path),
    })),
};

/** So that a test queue's client is the one that its user imports, and can wake that one's workers. */
export const shareClient = (file: string): Plugin => ({
  name: 'share-client',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^#client$/ }, () => ({ path: `../client/${file}`, external: true })),
});

/** The SDK loads these only for a call that streams, and the functions make none. */
export const withoutEventStreams: Plugin = {
  name: 'without-event-streams',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^@smithy\/core\/event-streams$/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { external: true } : undefined,
    ),
};

/** The service reads nothing else of package.json. */
export const onlyVersion: Plugin = {
  name: 'only-version',
  setup: ({ onLoad }) =>
    onLoad({ filter: /package\.json$/ }, ({ path }) =>
      path === join(ROOT, 'package.json')
        ? { contents: JSON.stringify({ version: manifest.version }), loader: 'json' }
        : undefined,
    ),
};
