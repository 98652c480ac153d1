/** Bundles each Lambda function into dist/functions, the construct into dist/cdk, the client into dist/client. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Plugin } from 'esbuild';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** ioredis and mongodb are CommonJS, and `require` Node's own modules. */
const REQUIRE =
  "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);";

/** The paths of the files under a folder, without the extension. */
function filesIn(folder: string, extension: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(extension))
    .map((file) => file.slice(0, -extension.length))
    .sort();
}

const inlineLua: Plugin = {
  name: 'inline-lua',
  setup({ onLoad }) {
    onLoad({ filter: /redis\/lua-files\.ts$/ }, () => {
      const folder = 'packages/cache/redis/lua';
      const texts = filesIn(folder, '.lua').map((name) => [
        name,
        readFileSync(join(ROOT, folder, `${name}.lua`), 'utf8'),
      ]);
      return {
        contents: `const texts = ${JSON.stringify(Object.fromEntries(texts))}; export const luaFile = (name) => texts[name];`,
      };
    });
  },
};

/** Leaves files that are already right alone, so that a build never disturbs a synthesis under way. */
async function bundle(entry: string, folder: string, options: BuildOptions): Promise<void> {
  const outdir = join(ROOT, folder);
  const { outputFiles = [] } = await build({
    absWorkingDir: ROOT,
    entryPoints: { index: entry },
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
    ...options,
  });
  for (const { path, contents } of outputFiles) {
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path) || !readFileSync(path).equals(contents)) writeFileSync(path, contents);
  }
  for (const file of readdirSync(outdir).map((name) => join(outdir, name))) {
    if (!outputFiles.some(({ path }) => path === file)) rmSync(file);
  }
}

await Promise.all([
  ...filesIn('functions', '.ts').map((name) =>
    bundle(`functions/${name}.ts`, `dist/functions/${name}`, {
      target: 'node24',
      // Each engine is a chunk of its own, which is loaded only if the stack uses it.
      splitting: true,
      minify: true,
      // The clients' errors are told apart, and logged, by the names of their classes.
      keepNames: true,
      mainFields: ['module', 'main'],
      banner: { js: REQUIRE },
      plugins: [inlineLua],
    }),
  ),
  bundle('packages/client/index.ts', 'dist/client', { target: 'node20' }),
  bundle('infra/construct/index.ts', 'dist/cdk', {
    target: 'node20',
    external: ['aws-cdk-lib', 'constructs'],
  }),
]);
