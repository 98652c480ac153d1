export const PREFIX_END = '::';

/** A name that starts with the separator has that as its prefix, so that every prefix can be named. */
export function prefixOf(queue: string): string {
  return queue.split(PREFIX_END, 1)[0] || PREFIX_END;
}
