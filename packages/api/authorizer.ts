/** API Gateway's check of bearer tokens. The body is not shown to it, so handlers check the rest. */
import { timingSafeEqual } from 'node:crypto';
import * as z from 'zod/mini';
import { prefixOf, RIGHTS } from '#contract';
import { describeError, type Log, UnavailableError } from '#core';
import type { Caller } from './access.ts';
import { bearerOf, digestOf } from './auth.ts';
import type { GatewayEvent } from './events.ts';

/** Payload 1.0, which both kinds of API can send. */
export type AuthorizerEvent = Pick<GatewayEvent, 'headers'> & { methodArn: string };

export interface AuthorizerResult {
  principalId: string;
  policyDocument: object;
  context: { caller?: string };
}

export type AuthorizerHandler = (event: AuthorizerEvent) => Promise<AuthorizerResult>;

// Strict, so that a misspelt `prefixes` cannot turn into a token for every queue.
const tokenSchema = z.strictObject({
  name: z.string().check(z.regex(/^[\w.@-]{1,64}$/)),
  sha256: z.string().check(z.regex(/^[0-9a-f]{64}$/i)),
  rights: z.array(z.enum(RIGHTS)).check(z.minLength(1)),
  prefixes: z.optional(z.array(z.string().check(z.refine((text) => prefixOf(text) === text)))),
});

export type Token = z.output<typeof tokenSchema>;

export interface TokenSource {
  read(): Promise<Token[]>;
  /** Says that the list may be out of date, so that it is read again. */
  refreshSoon(): void;
}

/** Returns the field at fault if it is not valid. */
export function parseToken(entry: unknown): Token | string {
  const { data, error } = tokenSchema.safeParse(entry);
  return (
    data ??
    String(error?.issues[0]?.path[0] ?? 'the fields must be name, sha256, rights and prefixes')
  );
}

/** An entry that is not valid is left out and logged, and locks no other token out. */
export function parseTokens(secret: unknown, log: Log): Token[] {
  const list = z.object({ tokens: z.array(z.unknown()) }).safeParse(secret).data?.tokens;
  if (!list) throw new UnavailableError('the tokens are unavailable', 'expected {"tokens": [...]}');
  return list.flatMap((entry, index) => {
    const token = parseToken(entry);
    if (typeof token !== 'string') return token;
    log.error('Ignored a token that is not valid', { index, field: token });
    return [];
  });
}

export function createAuthorizer(tokens: TokenSource, log: Log): AuthorizerHandler {
  async function find(bearer: string): Promise<Token | undefined> {
    const digest = digestOf(bearer);
    // Compares with every token, so that the time taken does not tell which one matched.
    const all = await tokens.read();
    return all.filter(({ sha256 }) => timingSafeEqual(digest, Buffer.from(sha256, 'hex')))[0];
  }

  async function identify(event: AuthorizerEvent): Promise<Token | undefined> {
    const bearer = bearerOf(event);
    if (bearer === undefined) return undefined;
    const known = await find(bearer);
    if (known) return known;
    tokens.refreshSoon();
    return find(bearer);
  }

  return async (event) => {
    const token = await identify(event).catch((error: unknown) => {
      log.error('Could not check a token', describeError(error));
      throw new Error('Could not check a token; the log has the details');
    });
    const caller: Caller | undefined = token && {
      name: token.name,
      rights: token.rights,
      prefixes: token.prefixes,
    };
    // The gateway reuses this answer for the token's other routes, so it must cover the stage.
    const stage = event.methodArn.split('/', 2).join('/');
    const statement = {
      Action: 'execute-api:Invoke',
      Effect: token ? 'Allow' : 'Deny',
      Resource: `${stage}/*`,
    };
    return {
      principalId: token?.name ?? 'unknown',
      policyDocument: { Version: '2012-10-17', Statement: [statement] },
      context: caller ? { caller: JSON.stringify(caller) } : {},
    };
  };
}
