export function without(names: readonly string[], others: Iterable<string>): string[] {
  const known = new Set(others);
  return names.filter((name) => !known.has(name));
}

/** The names in an option that may be repeated, and may hold several with commas between them. */
export function commaSeparated(lists: readonly string[]): string[] {
  return lists.flatMap((list) => list.split(",")).map((name) => name.trim());
}

/** In order of each key's first appearance. Node 20 has no `Map.groupBy`. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<NoInfer<Key>, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) appendTo(groups, keyOf(item), item);
  return groups;
}

/** Adds `item` to the list under `key`, which is made if there is none. */
export function appendTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** `undefined` for an empty list, so that JSON leaves the member out. */
export function unlessEmpty<Item>(list: Item[]): Item[] | undefined {
  return list.length > 0 ? list : undefined;
}

/** Without the items that repeat an earlier one, compared as JSON. */
export function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}
