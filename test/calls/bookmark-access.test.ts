import { expect, test } from 'vitest';
import { byAuthorizer, createApiHandler } from '#api';
import { bookmarkNameOf } from '../../packages/cli/import/bookmark.ts';
import { eventOf, onEachStack } from '../support/service.ts';

const REFUSED = 'permission_denied: bookmark.name';

onEachStack((open) => {
  async function tenants() {
    const service = await open();
    const handler = createApiHandler(service.context, { identify: byAuthorizer });
    /** Gives the bookmark's place, or the refusal. */
    async function importAs(prefixes, bookmark, messages = []) {
      const event = eventOf('/v1/import', { messages, bookmark });
      event.requestContext.authorizer = { caller: JSON.stringify({ rights: ['admin'], prefixes }) };
      const { place, error } = JSON.parse((await handler(event)).body);
      return error ? `${error.code}: ${error.field}` : place;
    }
    return { ...service, importAs };
  }

  test("a token can neither read nor move another's bookmark, and its messages stay out", async () => {
    const { importAs, count } = await tenants();
    const name = bookmarkNameOf({ identity: 'source' });
    expect(await importAs(['b'], { name })).toBe(null);
    expect(await importAs(['b'], { name, place: '1' }, [{ queue: 'b', id: 'x' }])).toBe('1');
    expect([
      await importAs(['a'], { name }),
      await importAs(['a'], { name, place: '' }),
      await importAs(['a'], { name, place: '2' }, [{ queue: 'a', id: 'x' }]),
      await importAs([], { name }),
    ]).toEqual(Array(4).fill(REFUSED));
    expect([await count('a'), await importAs(['b'], { name })]).toEqual([0, '1']);
  });

  test('of two tokens that first save a bookmark at once, only one gets it', async () => {
    const { importAs } = await tenants();
    const places = await Promise.all(
      ['a', 'b'].map((prefix) => importAs([prefix], { name: 'both', place: '1' })),
    );
    expect(places.sort()).toEqual(['1', REFUSED]);
  });

  test('a token with more prefixes may go on from a bookmark, which keeps its owner', async () => {
    const { importAs } = await tenants();
    await importAs(['b'], { name: 'narrow', place: '1' });
    expect(await importAs(['a', 'b'], { name: 'narrow' })).toBe('1');
    await importAs(undefined, { name: 'narrow', place: '2' });
    expect(await importAs(['b'], { name: 'narrow' })).toBe('2');
  });

  test.each([[['a', 'b']], [undefined]])(
    'a token with fewer prefixes than %j may not',
    async (prefixes) => {
      const { importAs } = await tenants();
      const name = bookmarkNameOf({ identity: 'source' });
      await importAs(prefixes, { name, place: '1' });
      expect(await importAs(['b'], { name })).toBe(REFUSED);
    },
  );

  test('a bookmark with no owner is open to a limited token only if its name cannot be guessed', async () => {
    const { importAs, context } = await tenants();
    const name = bookmarkNameOf({ identity: 'source' });
    for (const bookmark of [name, 'customers'])
      await context.storage.saveBookmark({ bookmark, place: '1' });
    expect([
      await importAs(['a'], { name: 'customers' }),
      await importAs(['a'], { name: 'customers', place: '2' }),
      await importAs(undefined, { name: 'customers' }),
      await importAs(['b'], { name }),
      await importAs(['b'], { name, place: '2' }),
      await importAs(['a'], { name }),
    ]).toEqual([REFUSED, REFUSED, '1', '1', '2', REFUSED]);
  });

  test('an empty batch with no bookmark is taken from any token', async () => {
    expect(await (await tenants()).importAs(['a'])).toBe(null);
  });
});
