/** The console's files, by path. The build puts their contents in place of this module. */
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';

const inPage = (name: string): string => fileURLToPath(new URL(`page/${name}`, import.meta.url));

async function bundle(entry: string): Promise<string> {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [inPage(entry)],
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    // The page has no settings and no credentials: whatever serves it has them.
    define: { 'process.env': '{}' },
    external: ['./signing.ts', './http.ts', './reconcile/index.ts', './backup/restore.ts'],
  });
  return outputFiles.map(({ text }) => text).join('');
}

export async function consoleFiles(): Promise<Record<string, string>> {
  return {
    '/': await readFile(inPage('index.html'), 'utf8'),
    '/console.css': await bundle('styles/index.css'),
    '/console.js': await bundle('main.tsx'),
    '/icon.svg': await readFile(inPage('icon.svg'), 'utf8'),
  };
}
