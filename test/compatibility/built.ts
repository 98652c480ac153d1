/** The built command and functions of a checkout, which may be a release's or this one. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { withOwnData } from '../support/folders.ts';
import { Process } from '../support/processes.ts';

export const commandOf = (checkout: string) => join(checkout, 'dist/cli/index.mjs');

export const serverOf = (checkout: string, ready: RegExp, environment: NodeJS.ProcessEnv) =>
  new Process([process.execPath, commandOf(checkout), 'serve'], ready, {
    DECKARD_HTTP_PORT: '0',
    ...withOwnData(environment),
  });

/** Runs `deckard serve` for as long as `use` takes. */
export async function whileServing(checkout: string, environment: NodeJS.ProcessEnv, use) {
  const server = serverOf(checkout, /Listening on (http:[^"\s]+)/, environment);
  const [, url] = await server.start();
  async function call(name: string, request = {}) {
    const body = JSON.stringify(request);
    const response = await fetch(`${url}/v1/${name}`, { method: 'POST', body });
    if (!response.ok) throw new Error(`${name}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  const get = async (path: string) => (await fetch(url + path)).text();
  return use({ call, get, url }).finally(() => server.stop('SIGTERM'));
}

/** The lines that `deckard export` writes. */
export function exportFrom(checkout: string, url: string): string[] {
  const args = [commandOf(checkout), 'export', '--output', '-', '--url', url];
  return execFileSync(process.execPath, args, { encoding: 'utf8' }).trimEnd().split('\n');
}

/** Has the admin function answer one event that the authorizer has passed. The local server has no such callers. */
export function invokeAdmin(checkout: string, environment: NodeJS.ProcessEnv, event: object) {
  const script = `const { handler } = await import(process.argv[1]);
    const { statusCode, body } = await handler(JSON.parse(process.argv[2]));
    if (statusCode !== 200) throw new Error(body);
    process.exit();`;
  const args = [join(checkout, 'dist/functions/admin.mjs'), JSON.stringify(event)];
  execFileSync(process.execPath, ['--input-type=module', '--eval', script, ...args], {
    env: { ...process.env, ...environment, DECKARD_GATEWAY_AUTH: 'tokens' },
  });
}
