/** A listing's place, as text that the caller hands back. */
import * as z from 'zod/mini';
import { ApiError } from '#contract';
import { name } from './model/values.ts';

export const toCursor = (...fields: unknown[]): string =>
  Buffer.from(JSON.stringify(fields)).toString('base64url');

export function fromCursor<T>(schema: z.ZodMiniType<T>, cursor: string): T {
  try {
    return schema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new ApiError('invalid_argument', 'cursor is not one that this call returned', 'cursor');
  }
}

/** For a listing by name: the last one of the page before, or ''. */
export const nameIn = (cursor?: string): string =>
  cursor ? fromCursor(z.tuple([name]), cursor)[0] : '';
