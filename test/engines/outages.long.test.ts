/** Each real client, behind a proxy that takes its server away. */
import { expect, test } from 'vitest';
import { behindProxies } from '../support/behind-proxies.ts';
import { onEach } from '../support/engines.ts';

onEach(behindProxies, (open) => {
  test.each(['down', 'hang'])(
    '%s gives 503s that name the engine, then service resumes',
    async (mode) => {
      const { proxy, engine, post, health, logged, pullOne, advance } = await open();
      proxy.set(mode);
      const replies = await Promise.all([
        post('pull', { queue: 'q' }),
        post('add', {
          messages: [{ queue: 'other', id: 'c', string_payload: 'secret', breakpoint: 'secret' }],
        }),
        post('get-by-id', { queue: 'q', id: 'a' }),
        health(),
      ]);
      for (const { status, reply, body } of replies) {
        expect([status, reply.error.message]).toEqual([503, expect.stringContaining(engine)]);
        expect(body).not.toContain('127.0.0.1');
      }
      expect(JSON.stringify(logged)).not.toMatch(/secret|bridge-token/);

      proxy.set('pass');
      await expect.poll(async () => (await health()).status).toBe(200);
      advance(300_000);
      expect(await pullOne()).toMatchObject({ id: 'a' });
    },
  );

  test('a client that starts while its server is down connects once it is up', async () => {
    const { proxy, reopen, health } = await open();
    proxy.set('down');
    await reopen();
    expect((await health()).status).toBe(503);
    proxy.set('pass');
    await expect.poll(async () => (await health()).status).toBe(200);
  });

  test('a write whose reply is lost is not sent again', async () => {
    const { proxy, engine, post, pullOne, call, context, health } = await open();
    // Either write has an effect that would show twice. Its first use loads the script.
    // A setting's version counts up from the time of its first edit.
    await pullOne({ queue: 'other' });
    const [name, request] =
      engine === 'cache'
        ? ['pull', { queue: 'q' }]
        : ['edit-queue', { queue: 'q', configuration: { max_elements: 5 } }];
    proxy.loseReplyTo(engine === 'cache' ? /evalsha/i : /max_elements/);
    expect((await post(name, request)).status).toBe(503);
    await expect.poll(async () => (await health()).status).toBe(200);
    if (engine === 'cache')
      expect((await call('pull', { queue: 'q', amount: 9 })).messages).toHaveLength(1);
    else
      expect(await context.storage.readSettings([{ level: 'queue', name: 'q' }])).toMatchObject([
        { version: context.now() + 1 },
      ]);
  });
});
