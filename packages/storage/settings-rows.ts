/** The stored form of settings and of an import's bookmark, which every engine shares. */

import * as z from 'zod/mini';
import { configurationSchema, UNSET } from '#contract';
import {
  type Edits,
  instant,
  name,
  natural,
  orThrow,
  type Scope,
  type Settings,
  UnreadableRecord,
} from '#core';
import { FORMAT_VERSION, parseRow, type Row } from './rows.ts';

const settingsRow = z.extend(z.partial(configurationSchema), {
  level: z.enum(['queue', 'prefix']),
  name,
  version: natural,
  edited_at: z.optional(instant),
  purged_at: z.optional(instant),
  locked_until: z.optional(instant),
});

const KNOWN_COLUMNS = new Set([...Object.keys(settingsRow.shape), 'v', 'pk', 'sk', '_id']);

/** A setting's name is a word, and its value a whole number, a flag or another word. */
const isWord = (value: unknown): boolean => /^\w+$/.test(String(value));

export function settingsColumns({ level, name }: Scope, edits: Edits, atMs: number): Row {
  return { v: FORMAT_VERSION, level, name, edited_at: atMs, ...edits };
}

export function toSettings(row: Row, location: string): Settings | UnreadableRecord {
  const parsed = parseRow(settingsRow, row, location);
  if (parsed instanceof UnreadableRecord) return parsed;
  const { level, name, version, edited_at, purged_at, locked_until, ...values } = parsed;
  const settings = {
    level,
    name,
    version,
    editedAtMs: edited_at,
    purgedAtMs: purged_at,
    lockedUntilMs: locked_until,
    values: { ...UNSET, ...values },
  };
  const unknown = Object.entries(row).filter(
    ([column, value]) => !KNOWN_COLUMNS.has(column) && isWord(column) && isWord(value),
  );
  return unknown.length > 0 ? { ...settings, unknown: Object.fromEntries(unknown) } : settings;
}

const bookmarkRow = z.object({ place: z.string() });

export const bookmarkColumns = (place: string): Row => ({ v: FORMAT_VERSION, place });

export const toPlace = (row: Row, location: string): string =>
  orThrow(parseRow(bookmarkRow, row, location)).place;
