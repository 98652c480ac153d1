import type { Reply, Request } from '#contract';
import { startBudget } from '../budget.ts';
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
    await context.cache.wakes.ringForOverdue(scope.name);
  }
  return { queue: scope.name, success: true };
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
  const success = await context.cache.leases.unlock(scope);
  if (success)
    context.audit?.([{ signal: 'UNLOCK_QUEUE', queue: scope.name, reason: scope.level }]);
  return { success };
}
