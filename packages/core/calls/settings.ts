import type { Reply, Request } from '#contract';
import { settingChange } from '../model/rules.ts';
import type { Context } from '../ports/context.ts';

export async function editQueue(
  { cache, storage }: Context,
  { queue, configuration }: Request<'edit-queue'>,
): Promise<Reply<'edit-queue'>> {
  if (!configuration) return { queue, success: false };
  const maxElements = settingChange(configuration.max_elements);
  if (maxElements !== undefined) {
    await cache.configure([await storage.editSettings(queue, { maxElements })]);
  }
  return { queue, success: true };
}

export async function getQueue(
  { storage }: Context,
  { queue }: Request<'get-queue'>,
): Promise<Reply<'get-queue'>> {
  const settings = await storage.readSettings(queue);
  return { queue, configuration: { max_elements: settings?.maxElements ?? 0 } };
}
