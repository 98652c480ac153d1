/** The built command of a checkout, which may be a release's or this one. */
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
  return use({ call, get }).finally(() => server.stop('SIGTERM'));
}
