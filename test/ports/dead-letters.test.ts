/** The contract of the Slots and Ledgers ports. */
import { expect, test } from 'vitest';
import { newLedger, numbersBetween } from '#core';
import { onEach, STORAGES } from '../support/engines.ts';
import { AWKWARD_NAMES, AWKWARD_TEXT, NOW, recordOf, stateOf } from '../support/records.ts';

const state = stateOf({ death: { cause: 'requested', reason: AWKWARD_TEXT } });

function letterAt(position: number, content = {}) {
  const contentBytes = Buffer.byteLength(Object.values(content).join(''));
  return { position, atMs: NOW, bytes: 9, record: recordOf('a', { state, contentBytes }), content };
}
const voidAt = (position: number) => ({ position, atMs: NOW, bytes: 0, content: {} });
const withoutContent = ({ content: _, ...slot }) => slot;

const reservation = { positions: 2, bytes: 10, refused: 1, atMs: NOW, ifReservedAtMost: 1e9 };

onEach(STORAGES, (open) => {
  test('fills a position once, whoever comes first', async () => {
    const { slots } = await open();
    expect(await slots.fill('p', [letterAt(1), voidAt(2)])).toEqual([true, true]);
    expect(await slots.fill('p', [voidAt(1), letterAt(2), letterAt(3)])).toEqual([
      false,
      false,
      true,
    ]);
    expect(await slots.read('p', [2, 4, 1])).toEqual([
      withoutContent(voidAt(2)),
      undefined,
      withoutContent(letterAt(1)),
    ]);
    expect(await slots.readContents('p', [1, 2, 4])).toEqual([{}, undefined, undefined]);
  });

  test('keeps an entry whose every field is at its largest', async () => {
    const { slots } = await open();
    const text = JSON.stringify('é'.repeat(130_000));
    const letter = letterAt(1, {
      payload: text,
      string_payload: text,
      metadata: text,
      description: text,
    });
    await slots.fill('p', [letter]);
    expect(await slots.read('p', [1])).toEqual([withoutContent(letter)]);
    expect(await slots.readContents('p', [1])).toEqual([letter.content]);
  });

  test('erases an entry once, keeps its size, and fills no empty position', async () => {
    const { slots } = await open();
    await slots.fill('p', [letterAt(1, { payload: '{}' }), voidAt(2)]);
    await slots.erase('p', [1, 2, 3], NOW + 1);
    await slots.erase('p', [1], NOW + 2);
    expect(await slots.read('p', [1, 2, 3])).toEqual([
      { position: 1, atMs: NOW + 1, bytes: 9 },
      withoutContent(voidAt(2)),
      undefined,
    ]);
    expect(await slots.readContents('p', [1])).toEqual([undefined]);
  });

  test('deletes by number, not as text, and only in the log that was named', async () => {
    const { slots } = await open();
    const positions = numbersBetween(0, 12);
    const others = ['p1', 'p#1', 'p ', ...AWKWARD_NAMES.slice(0, 8)];
    for (const prefix of ['p', ...others])
      await slots.fill(
        prefix,
        positions.map((at) => letterAt(at)),
      );
    await slots.delete('p', 0, 9);
    const left = async (prefix) =>
      (await slots.read(prefix, positions)).flatMap((slot) => slot?.position ?? []);
    expect(await left('p')).toEqual([10, 11, 12]);
    for (const prefix of others) expect(await left(prefix)).toEqual(positions);
  });

  test('gives writers that start a log together different positions, within the limit', async () => {
    const { ledgers } = await open();
    expect(await ledgers.read('p')).toEqual(newLedger('p'));
    const limited = { ...reservation, ifReservedAtMost: 40 };
    const results = await Promise.all(
      Array.from({ length: 20 }, () => ledgers.reserve('p', limited)),
    );
    const tails = results.flatMap((ledger) => ledger?.tail ?? []);
    expect(tails.sort((first, second) => first - second)).toEqual([2, 4, 6, 8, 10]);
    expect(await ledgers.read('p')).toEqual({
      ...newLedger('p'),
      tail: 10,
      reservedBytes: 50,
      refused: 5,
      appendedAtMs: NOW,
    });
  });

  test.each(['new', 'written to'])(
    'swaps the state of a log that is %s once per version',
    async (age) => {
      const { ledgers } = await open();
      if (age !== 'new') await ledgers.reserve('p', reservation);
      const reader = {
        name: '$gt"',
        position: 1,
        passed: 1,
        token: 't',
        cleans: true,
        leaseMs: 1,
        seenAtMs: NOW,
      };
      const state = { ...newLedger('p').state, readers: [reader], erasing: [1, 2] };
      expect(await ledgers.swap('p', 1, state)).toBe(false);
      for (const version of [0, 1]) {
        const swaps = await Promise.all([1, 2, 3].map(() => ledgers.swap('p', version, state)));
        expect(swaps.filter(Boolean)).toHaveLength(1);
      }
      expect(await ledgers.reserve('p', reservation)).toMatchObject({ version: 2, state });
    },
  );

  test('forgets a ledger only as it was seen', async () => {
    const { ledgers } = await open();
    const seen = await ledgers.reserve('p', reservation);
    const written = await ledgers.reserve('p', reservation);
    expect(await ledgers.forget(seen)).toBe(false);
    await ledgers.swap('p', 0, written.state);
    expect(await ledgers.forget(written)).toBe(false);
    expect(await ledgers.forget(await ledgers.read('p'))).toBe(true);
    expect(await ledgers.read('p')).toEqual(newLedger('p'));
  });
});
