import { expect, test, vi } from 'vitest';
import { createApiHandler } from '#api';
import { eventOf, numbered, openService } from '../support/service.ts';

const messages = numbered(3000, () => ({ queue: 'q' }));

test.each([
  ['add', 'put', { messages }, 2000],
  ['remove', 'delete', { queue: 'q', ids: messages.map(({ id }) => id) }, 1000],
])(
  'a long %s that would outlast its function says how far it got',
  async (name, write, request, held) => {
    const { context, add, count } = await openService();
    if (name === 'remove') await add(...messages);
    let remainingMs = 28_000;
    const slow = context.storage[write].bind(context.storage);
    vi.spyOn(context.storage, write).mockImplementation((items) => {
      remainingMs -= 9000;
      return slow(items);
    });
    const event = eventOf(`/v1/${name}`, JSON.stringify(request));
    const reply = await createApiHandler(context)(event, {
      getRemainingTimeInMillis: () => remainingMs,
    });
    expect(reply.statusCode).toBe(503);
    expect(JSON.parse(reply.body).error.message).toContain('ran out of time after 2000 of 3000');
    expect(await count()).toBe(held);
  },
);
