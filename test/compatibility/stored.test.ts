import { describe, expect, test } from 'vitest';
import { withClient } from '../backup/backup.ts';
import { openService as openEmptyService, SUCCESS } from '../support/service.ts';
import { expectSameAnswers } from './answers.ts';
import { RECORDINGS } from './releases.ts';
import { AWKWARD_KEY, HOUR_MS } from './scenario.ts';

const contentOf = ({ payload, string_payload, metadata, description }) => ({
  payload,
  string_payload,
  metadata,
  description,
});

const dlqOf =
  ({ call }, queue_prefix: string) =>
  (name: string, request = {}) =>
    call(`dlq/${name}`, { queue_prefix, ...request });

const idsIn = ({ entries }) => entries.map(({ message }) => message.id);

for (const { name, isAvailable, openService, afterRebuild, readerToken } of RECORDINGS) {
  const repliesTo = (call: string) =>
    afterRebuild.filter((answer) => answer.name === call).map(({ reply }) => reply);
  const messages = repliesTo('get-by-id').map(({ message }) => message);
  const letters = repliesTo('dlq/read').flatMap(({ entries }) => entries);
  const released = (id: string) => messages.find((message) => message.id === id);

  describe.skipIf(!isAvailable)(name, () => {
    test('answers as the release did, also once the housekeeper has been over it', async () => {
      const service = await openService();
      await expectSameAnswers(service, afterRebuild);
      await service.keepHouse();
      await expectSameAnswers(service, afterRebuild);
      expect(service.logged.filter(({ level }) => level === 'error')).toEqual([]);
    });

    test('exports, and restores to the same', async () => {
      const original = await withClient(await openService());
      const copy = await withClient(
        await openEmptyService(undefined, undefined, undefined, original.now()),
      );
      const records = (await original.exported()).filter(({ lastPosition }) => lastPosition !== 0);
      await copy.deckard.restore(records);
      expect(new Set(await copy.exported())).toEqual(new Set(records));
    });

    test('delivers each ready message whole, and stores its ack', async () => {
      const { pull, ack, get, loseCache, run } = await openService();
      const ready = messages.filter(
        ({ state, queue }) => state === 'ready' && !/^tuned/.test(queue),
      );
      expect(ready).toContainEqual(expect.objectContaining(AWKWARD_KEY));
      for (const message of ready) {
        const { queue, id, score, breakpoint } = message;
        const [delivery] = await pull({ queue, amount: 1 });
        expect(delivery).toMatchObject({ id, score, breakpoint, attempt: message.attempt + 1 });
        expect(contentOf(delivery)).toEqual(contentOf(message));
        expect(await ack(delivery, { lock_ms: HOUR_MS, breakpoint: 'next' })).toMatchObject(
          SUCCESS,
        );
      }

      await loseCache();
      await run('recovery');
      for (const { queue, id, diagnostics } of ready) {
        expect(await get(id, queue)).toMatchObject({
          state: 'locked',
          breakpoint: 'next',
          diagnostics: { acks: diagnostics.acks + 1, nacks: diagnostics.nacks },
        });
      }
    });

    test('updates, wakes and removes messages', async () => {
      const { add, get, call, pullIds } = await openService();
      const payload = { text: 'new'.repeat(500) };
      const reply = await add(
        { queue: 'plain', id: 'large', payload },
        { queue: 'parking', id: 'parked', reschedule: true },
      );
      expect(reply).toMatchObject({ created_count: 0, updated_count: 2 });
      expect(contentOf(await get('large', 'plain'))).toEqual({
        ...contentOf(released('large')),
        payload,
      });
      expect((await get('large', 'plain')).created_at_ms).toBe(
        released('large').created_at_ms ?? null,
      );
      expect(await pullIds({ queue: 'parking' })).toEqual(['parked']);
      expect(await call('remove', { queue: 'plain', ids: ['updated'] })).toMatchObject({
        storage_removed: 1,
      });
      expect(await pullIds({ queue: 'plain' })).toEqual(['bare', 'small', 'large']);
    });

    test('ends locks and lives on time', async () => {
      const { advance, pullIds, keepHouse, count } = await openService();
      advance(HOUR_MS);
      expect(await pullIds({ queue: 'settled' })).toEqual(['acked', 'nacked', 'resting']);
      expect(await pullIds({ queue: 'rescheduled' })).toEqual(['applied', 'postponed', 'pending']);
      advance(HOUR_MS);
      await keepHouse();
      expect(await pullIds({ queue: 'settled' })).toContain('backing-off');
      expect(await count('timed')).toBe(1);
      expect(await pullIds({ queue: 'timed' })).toEqual(['delayed']);
      expect(await pullIds({ queue: 'parking' })).toEqual([]);
    });

    test('enforces settings, and edits one without losing the rest', async () => {
      const { call, pull, ack, get, now } = await openService();
      expect(await pull({ queue: 'tuned::other' })).toEqual([]);
      const scope = { queue_prefix: 'tuned' };
      const { configuration } = await call('get-queue', scope);
      await call('edit-queue', { ...scope, configuration: { paused: false } });
      expect((await call('get-queue', scope)).configuration).toEqual({
        ...configuration,
        paused: false,
      });
      expect(await pull({ queue: 'tuned::own' })).toEqual([]);
      await ack((await pull({ queue: 'tuned::other' }))[0]);
      expect((await get('waiting', 'tuned::other')).due_at_ms).toBe(now() + 60_000);
    });

    test('resumes readers, and cleans behind them', async () => {
      const service = await openService();
      const dead = dlqOf(service, 'dead');
      const { position } = await dead('open', { reader: 'closed' });
      expect(idsIn(await dead('read', { after: position }))).toEqual(['large', 'exhausted']);
      await expect(dead('open', { reader: 'open' })).rejects.toThrow('reader_locked');
      await dead('commit', { token: readerToken, position: 4, close: true });
      expect(await dead('open', { reader: 'open' })).toMatchObject({ position: 4 });

      const cleaned = dlqOf(service, 'cleaned');
      const cleaner = await cleaned('open', { reader: 'cleaner', clean_consumed: true });
      expect(cleaner.position).toBe(3);
      await cleaned('commit', { token: cleaner.token, position: 4 });
      expect(await cleaned('stats')).toMatchObject({ entries: 0, bytes: 0, cleaned_events: 4 });
    });

    test('redrives dead letters whole, and appends after the last', async () => {
      const service = await openService();
      const dead = dlqOf(service, 'dead');
      expect(await dead('redrive', { positions: [1, 2, 3] })).toMatchObject({
        redriven: 2,
        skipped: [{ position: 2, why: 'not_found' }],
      });
      for (const { message } of letters.slice(0, 2)) {
        const delivery = await service.pullOne({ queue: message.queue });
        expect(delivery).toMatchObject({ id: message.id, breakpoint: message.breakpoint });
        expect(contentOf(delivery)).toEqual(contentOf(message));
        await service.nack(delivery);
      }
      const { entries } = await dead('read');
      expect(entries.map(({ position }) => position)).toEqual([4, 5, 6]);
      expect(await dead('stats')).toMatchObject({ entries: 3 });
    });

    test('moves a held message once its log has room', async () => {
      const service = await openService();
      await service.call('edit-queue', {
        queue_prefix: 'full',
        configuration: { dlq_max_bytes: -1 },
      });
      service.advance(HOUR_MS);
      await service.keepHouse();
      expect((await dlqOf(service, 'full')('read')).entries).toMatchObject([
        { cause: 'requested', reason: 'no room', message: contentOf(released('held')) },
      ]);
      expect(await service.count('full')).toBe(0);
    });
  });
}
