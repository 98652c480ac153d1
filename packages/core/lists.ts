/** Pairs each item with the result that a port returned for it. */
export function zip<A, B>(items: readonly A[], results: readonly B[]): [A, B][] {
  if (items.length !== results.length) {
    throw new Error(`Expected ${items.length} results, got ${results.length}`);
  }
  return items.map((item, index) => [item, results[index] as B]);
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
