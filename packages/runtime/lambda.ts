import {
  type ApiHandler,
  type AuthorizerHandler,
  byAuthorizer,
  byIam,
  byToken,
  createApiHandler,
  createAuthorizer,
  createTaskHandler,
  type FunctionName,
  parseTokens,
  type TaskHandler,
} from '#api';
import type { Task } from '#core';
import { createLog } from '#telemetry';
import { openContext } from './context.ts';
import { parseJsonSecret, Secret } from './secrets.ts';
import { readAuthorizerSettings, readServiceSettings } from './settings.ts';

/** With the gateway's own cache, this is how long a revoked token goes on working. */
const TOKENS_MAX_AGE_MS = 60_000;

export async function apiFunction(only: FunctionName): Promise<ApiHandler> {
  const settings = readServiceSettings();
  const identify = settings.gatewayAuth
    ? { iam: byIam, tokens: byAuthorizer }[settings.gatewayAuth]
    : byToken(settings.authToken);
  return createApiHandler(await openContext(settings), { only, identify });
}

export async function taskFunction(task: Task): Promise<TaskHandler> {
  return createTaskHandler(await openContext(readServiceSettings()), task);
}

export function authorizerFunction(): AuthorizerHandler {
  const settings = readAuthorizerSettings();
  const log = createLog(settings);
  const tokens = new Secret({
    id: settings.tokensSecretId,
    maxAgeMs: TOKENS_MAX_AGE_MS,
    neededBy: 'list of tokens',
    // Or a typo made while revoking a token would keep it working.
    mayGoStale: false,
    log,
    open: (text) => parseTokens(parseJsonSecret(text), log),
  });
  return createAuthorizer(tokens, log);
}
