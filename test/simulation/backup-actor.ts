import type { Turn } from './actors.ts';

export const takesBackups = (seed: number): boolean => seed % 5 === 0;

/** Exports a page at a time, and later restores some of that beside whatever has become of it. */
export const archivist: Turn = async (world) => {
  const { between, happens, token } = world.chance;
  const saved = [];
  let cursor: string | undefined;
  do {
    const page = await world.invoke('export', { part: 'messages', cursor });
    if (!page || world.conditions.faultsHaveStopped) return;
    saved.push(...page.messages);
    cursor = page.cursor;
  } while (cursor);
  await world.timeline.sleep(between(0, 3000));
  // The checkers know a message by its payload, and its history by its breakpoint.
  const messages = saved
    .filter(() => happens(0.5))
    .map((each) => ({ ...each, string_payload: token(6), breakpoint: '' }));
  if (!world.conditions.faultsHaveStopped) await world.invoke('restore', { messages });
};
