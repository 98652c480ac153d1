import { readFileSync } from 'node:fs';

/** The only place that reads a .lua file, so that a bundler can put the texts in its stead. */
export function luaFile(name: string): string {
  return readFileSync(new URL(`./lua/${name}.lua`, import.meta.url), 'utf8');
}
