/** What stored fields may hold. Strict, because one bad value would fail a whole batch in Redis's scripts. */
import * as z from 'zod/mini';
import { LIMITS } from '#contract';

/** Later than any time that a request can name. */
export const FOREVER_MS = 1e13 - 1;

export const natural = z.int().check(z.gte(0));
export const instant = natural.check(z.lte(FOREVER_MS));
export const score = z.number().check(z.gte(0), z.lte(LIMITS.maxScore));
export const token = z.string().check(z.regex(/^[\w-]*$/));
export const name = z.string().check(z.regex(/^\P{Cc}+$/u));

/** Stored fields by name, known or not. The names go on into columns and the cache's line as they are. */
export const namedValues = z.record(z.string().check(z.regex(/^[a-z]\w*$/i)), z.unknown());
