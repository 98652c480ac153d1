/** A prefix that is given as a queue, and the reverse. */
import { expect, test } from 'vitest';
import { startProxy } from '../support/api-proxy.ts';
import { open } from './open.ts';

async function withSites() {
  const opened = await open();
  await opened.deckard.add(['sites::a', "sites::b'"].map((queue) => ({ queue, id: 'x' })));
  const isPaused = async (scope) => (await opened.deckard.getQueue(scope)).configuration.paused;
  return { ...opened, isPaused };
}

test('each command that takes a queue refuses a prefix, names --prefix and changes nothing', async () => {
  const { run, deckard } = await withSites();
  for (const line of [
    ...['pause', 'resume', 'config', 'why', 'count', 'messages', 'pull', 'unlock', 'reconcile'].map(
      (name) => `${name} sites`,
    ),
    ...['get', 'remove', 'run-now', 'ack', 'nack', 'why'].map((name) => `${name} sites x`),
    'config sites --rate-limit 1',
    'purge sites --yes',
    'ack sites x --remove',
    'release sites x --receipt r',
    'pause sites::',
    'pause sites::*',
  ]) {
    const { code, out, err } = await run(line, 'id\nx\n');
    expect({ line, code, err }).toEqual({
      line,
      code: 1,
      err: expect.stringMatching(/(?=.*sites::a).*--prefix/),
    });
    expect(out).toMatch(/^$|^(Removed|Woke) 0 of/);
  }
  expect((await deckard.getQueue({ queue: 'sites' })).configuration).toMatchObject({
    paused: false,
    rateLimit: 0,
  });
  expect(await deckard.count()).toEqual({ count: 2 });
});

test('a queue that holds nothing yet can be paused and configured, with a note', async () => {
  const { run, isPaused } = await withSites();
  for (const line of ['pause new', 'config new --rate-limit 1', 'pause sites::new'])
    expect(await run(line)).toMatchObject({
      code: 0,
      err: expect.stringContaining('holds no messages now'),
    });
  expect(await run('pause sites --no-prefix')).toEqual({ code: 0, out: 'Paused sites\n', err: '' });
  for (const queue of ['new', 'sites::new', 'sites']) expect(await isPaused({ queue })).toBe(true);
  expect(await isPaused({ queuePrefix: 'sites' })).toBe(false);
});

test('a name that is a queue as well as a prefix is the queue', async () => {
  const { run, deckard } = await withSites();
  await deckard.add([{ queue: 'sites', id: 'x' }]);
  expect(await run('count sites')).toEqual({ code: 0, out: '1\n', err: '' });
});

test('a queue that is given as a prefix is refused, and a resume says what stays paused', async () => {
  const { run } = await withSites();
  expect(await run("pause sites::b' --prefix")).toMatchObject({
    code: 2,
    err: expect.stringContaining("'sites::b'\\''' is no prefix. Leave out --prefix"),
  });
  const err = expect.stringContaining('sites::a still has a pause of its own');
  await run('pause sites::a');
  expect(await run('resume sites --prefix')).toMatchObject({ code: 0, err });
  await run("pause sites::b'");
  expect(await run('resume sites --prefix')).toMatchObject({ code: 1, err });
});

test('a token that may not list queues still works, and is told what could not be checked', async () => {
  const { run, url } = await withSites();
  const error = { code: 'permission_denied', message: 'this token lacks the right "admin"' };
  const proxy = await startProxy(url, (name, forward) =>
    name === 'list-queues' ? Response.json({ error }, { status: 403 }) : forward(),
  );
  expect(await run(`pull sites::a --url ${proxy}`)).toMatchObject({ code: 0, err: '' });
  for (const name of ['pull', 'pause'])
    expect(await run(`${name} sites --url ${proxy}`)).toMatchObject({
      code: 0,
      err: expect.stringMatching(/could not be listed.*--prefix/),
    });
});
