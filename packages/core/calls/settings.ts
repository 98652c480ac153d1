import { ApiError, type Changes, type Reply, type Request, SETTING_NAMES } from '#contract';
import { startBudget } from '../budget.ts';
import { unlock } from '../consistency/locks.ts';
import { readSettings, readValues, replanPrefix } from '../consistency/settings.ts';
import { scheduleVisit } from '../dead-letters/update.ts';
import { type Edits, editsOf, type Scope, type Settings, scopeOf } from '../model/settings.ts';
import type { Context } from '../ports/context.ts';

export async function editQueue(
  context: Context,
  request: Request<'edit-queue'>,
): Promise<Reply<'edit-queue'>> {
  const scope = scopeOf(request);
  if (!request.configuration) return { queue: scope.name, success: false };
  await refuseZeros(context, scope, request.configuration);
  const edits = editsOf(request.configuration);
  const names = Object.keys(edits);
  // With nothing to edit, this still finishes an earlier edit that reached storage and not the cache.
  const settings =
    names.length > 0 ? await storeEdits(context, scope, edits) : await readSettings(context, scope);
  await context.cache.settings.configure([settings]);
  if (names.some((name) => name.startsWith('dlq_'))) await scheduleVisit(context, scope.name);
  if (scope.level === 'prefix') {
    await replanPrefix(context, scope.name, startBudget(context));
    // Lifting a prefix's pause touches none of its queues, and one of those may have workers.
    await context.cache.wakes.wakeForOverdue(scope.name);
  }
  return { queue: scope.name, success: true };
}

/** A 0 could be meant as "no limit" or as "none at all". For an unset setting it is what `get-queue` shows. */
async function refuseZeros(context: Context, scope: Scope, changes: Changes): Promise<void> {
  const zeros = SETTING_NAMES.filter((name) => changes[name] === 0);
  const values = zeros.length > 0 ? await readValues(context, scope) : undefined;
  const name = zeros.find((each) => values?.[each]);
  if (!name) return;
  const field = `configuration.${name}`;
  const advice = 'send -1 to clear it, or paused: true to stop deliveries';
  throw new ApiError('invalid_argument', `${field} is set, and cannot be 0; ${advice}`, field);
}

async function storeEdits(context: Context, scope: Scope, edits: Edits): Promise<Settings> {
  const settings = await context.storage.editSettings(scope, edits, context.now());
  const configuration = JSON.stringify(edits);
  context.audit?.([{ signal: 'CONFIGURE', queue: scope.name, reason: scope.level, configuration }]);
  return settings;
}

export async function getQueue(
  context: Context,
  request: Request<'get-queue'>,
): Promise<Reply<'get-queue'>> {
  const scope = scopeOf(request);
  return { queue: scope.name, configuration: await readValues(context, scope) };
}

export async function unlockQueue(
  context: Context,
  request: Request<'unlock-queue'>,
): Promise<Reply<'unlock-queue'>> {
  const scope = scopeOf(request);
  const success = await unlock(context, scope);
  if (success)
    context.audit?.([{ signal: 'UNLOCK_QUEUE', queue: scope.name, reason: scope.level }]);
  return { success };
}
