/** Bundles all that the package ships into dist: each Lambda function, the client, the command and the construct. */
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { consoleFiles } from '#console/files';
import manifest from '#manifest' with { type: 'json' };
import { PARTS, PARTS_FILE } from '../infra/construct/parts.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** ioredis and mongodb are CommonJS, and `require` Node's own modules. */
const REQUIRE =
  "import{createRequire as requireFrom}from'node:module';const require=requireFrom(import.meta.url);";

/** gRPC's libraries read their protos from `__dirname/../../proto`, which this makes dist/proto. */
const DIRNAME =
  "import{fileURLToPath as pathFrom}from'node:url';const __dirname=pathFrom(new URL('lib',import.meta.url));";

/** The paths of the files under a folder, without the extension. */
function filesIn(folder: string, extension: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith(extension))
    .map((file) => file.slice(0, -extension.length))
    .sort();
}

/** Without indentation or comments, but line for line, for Redis's error messages. */
const inlineLua: Plugin = {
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
      return {
        contents: `const texts = ${JSON.stringify(Object.fromEntries(texts))}; export const luaFile = (name) => texts[name];`,
      };
    });
  },
};

const inlineConsole: Plugin = {
  name: 'inline-console',
  setup: ({ onLoad }) =>
    onLoad({ filter: /console\/files\.ts$/ }, async () => ({
      contents: `export const consoleFiles = () => (${JSON.stringify(await consoleFiles())});`,
    })),
};

/** Lambda puts a function's credentials in its environment, so the SDK's other sources are dead weight. */
const lambdaCredentials: Plugin = {
  name: 'lambda-credentials',
  setup: ({ onLoad }) =>
    onLoad({ filter: /@aws-sdk\/credential-provider-node\/dist-es\/index\.js$/ }, ({ path }) => ({
      contents: "export { fromEnv as defaultProvider } from '@aws-sdk/credential-provider-env';",
      resolveDir: dirname(path),
    })),
};

/** So that a test queue's client throws the same DeckardError that its user imports. */
const shareClient: Plugin = {
  name: 'share-client',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^#client$/ }, () => ({ path: '../client/index.mjs', external: true })),
};

/** Leaves files that are already right alone, so that a build never disturbs a synthesis under way. */
function fill(folder: string, files: Map<string, Uint8Array>): void {
  const path = join(ROOT, 'dist', folder);
  mkdirSync(path, { recursive: true });
  for (const [name, contents] of files) {
    const file = join(path, name);
    if (!existsSync(file) || !readFileSync(file).equals(contents))
      writeFileSync(file, contents, { mode: 0o755 });
  }
  for (const name of readdirSync(path)) if (!files.has(name)) rmSync(join(path, name));
}

/** Builds the entries together, which is much quicker, and gives each one's folder the chunks that it can reach. */
async function bundle(
  entriesByFolder: Record<string, string>,
  options: BuildOptions,
): Promise<void> {
  const folders = Object.keys(entriesByFolder);
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: Object.values(entriesByFolder).map((entry, index) => ({
      in: entry,
      out: `entry-${index}`,
    })),
    outdir: 'dist',
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // Each engine and each part of telemetry is a chunk of its own, which is loaded only if it is used.
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    ...options,
    write: false,
    metafile: true,
  });
  const contents = new Map(outputFiles.map((file) => [basename(file.path), file.contents]));
  const sourceOf = (name: string): string | undefined =>
    metafile.outputs[`dist/${name}`]?.entryPoint;
  const isPart = (name: string): boolean => PARTS.some(({ source }) => source === sourceOf(name));

  function reachedFrom(start: string, skips: (name: string) => boolean = () => false): string[] {
    const reached = new Set([start]);
    for (const name of reached) {
      for (const { path, external } of metafile.outputs[`dist/${name}`]?.imports ?? [])
        if (!external && !skips(basename(path))) reached.add(basename(path));
    }
    return [...reached];
  }

  for (const [index, folder] of folders.entries()) {
    const entry = `entry-${index}.mjs`;
    const all = reachedFrom(entry);
    const files = new Map(
      all.map((name) => [name === entry ? 'index.mjs' : name, contents.get(name) as Uint8Array]),
    );
    if (folder.startsWith('functions/')) {
      const needed = reachedFrom(entry, isPart);
      const parts = all
        .filter(isPart)
        .map((part) => [
          sourceOf(part),
          reachedFrom(part, (name) => isPart(name) || needed.includes(name)),
        ]);
      files.set(PARTS_FILE, Buffer.from(JSON.stringify(Object.fromEntries(parts))));
    }
    fill(folder, files);
  }
}

/** The declarations import by `#` names too, which they look up in the nearest package.json. */
function mapTypes(): void {
  const imports = Object.entries(manifest.imports).map(([name, path]) => [
    name,
    path.replace(/\.ts$/, '.d.ts'),
  ]);
  mkdirSync(join(ROOT, 'dist/types'), { recursive: true });
  writeFileSync(
    join(ROOT, 'dist/types/package.json'),
    JSON.stringify({ type: 'module', imports: Object.fromEntries(imports) }),
  );
}

function copyProtos(): void {
  const beside = (name: string, path: string): string =>
    fileURLToPath(new URL(path, import.meta.resolve(`${name}/package.json`)));
  const folders = [beside('@grpc/reflection', 'build/proto'), beside('grpc-health-check', 'proto')];
  for (const folder of folders) cpSync(folder, join(ROOT, 'dist/proto'), { recursive: true });
  cpSync(join(ROOT, 'packages/grpc/deckard.proto'), join(ROOT, 'dist/proto/deckard.proto'));
}

const SELF_CONTAINED: BuildOptions = {
  minify: true,
  // The clients' errors are told apart, and logged, by the names of their classes.
  keepNames: true,
  mainFields: ['module', 'main'],
  // It finds its WebAssembly beside its own file.
  external: ['wasmoon'],
  alias: { '@aws-sdk/credential-providers': './packages/storage/mongodb/aws-credentials.ts' },
  banner: { js: REQUIRE },
  plugins: [inlineLua, inlineConsole],
};

const functions = filesIn('functions', '.ts').map((name) => [
  `functions/${name}`,
  `functions/${name}.ts`,
]);
await Promise.all([
  bundle(Object.fromEntries(functions), {
    ...SELF_CONTAINED,
    target: 'node24',
    plugins: [inlineLua, lambdaCredentials],
  }),
  bundle({ cli: 'packages/cli/main.ts' }, { ...SELF_CONTAINED, banner: { js: REQUIRE + DIRNAME } }),
  bundle({ client: 'packages/client/index.ts' }, { external: Object.keys(manifest.dependencies) }),
  bundle(
    { testing: 'packages/testing/index.ts' },
    { ...SELF_CONTAINED, plugins: [inlineLua, inlineConsole, shareClient] },
  ),
  bundle({ cdk: 'infra/construct/index.ts' }, { external: Object.keys(manifest.peerDependencies) }),
]);
mapTypes();
copyProtos();
