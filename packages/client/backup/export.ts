import type { CallOptions, Connection } from '../connection.ts';
import { DeckardError } from '../errors.ts';
import { pagesOf } from '../pages.ts';
import type { ReplyOf } from '../types.ts';
import type { BackupRecord, ExportOptions } from './types.ts';

function refuse(which: string): never {
  throw new DeckardError('internal', `export: ${which}`);
}

/** The logs come last, so that a message that dies meanwhile is met in its queue, or in its log, or in both. */
export async function* exportAll(
  connection: Connection,
  { queuePrefix }: { queuePrefix?: string },
  { onUnreadable = refuse, ...options }: ExportOptions = {},
): AsyncGenerator<BackupRecord> {
  for (const part of ['settings', 'messages', 'logs'] as const) {
    for await (const page of pagesOf(connection, 'export', { part, queuePrefix }, options)) {
      for (const which of page.unreadable) onUnreadable(which);
      for (const each of page.settings) yield { kind: 'settings', ...each };
      for (const each of page.messages) yield { kind: 'message', ...each };
      for (const each of page.remembered) yield { kind: 'remembered', ...each };
      for (const log of page.logs) {
        yield { kind: 'log', ...log };
        const pages = logPages(connection, log.queuePrefix, 0, options, log.lastPosition);
        for await (const { messages, unreadable } of pages) {
          for (const which of unreadable) onUnreadable(which);
          for (const each of messages)
            if (each.position <= log.lastPosition) yield { kind: 'dead_letter', ...each };
        }
      }
    }
  }
}

/** Up to `through`, or to the log's end. */
export async function* logPages(
  connection: Connection,
  queuePrefix: string,
  after: number,
  options: CallOptions,
  through = Infinity,
): AsyncGenerator<ReplyOf<'export-log'>> {
  for (let next = after; next < through; ) {
    const page = await connection.call('export-log', { queuePrefix, after: next }, options);
    yield page;
    if (page.next >= page.lastPosition) return;
    next = page.next;
  }
}
