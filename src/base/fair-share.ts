/** The order in which to take items so that any number of the first gives each folder, and then each file, an equal share. */
export function inFairOrder<Item>(items: readonly Item[], pathOf: (item: Item) => string): Item[] {
  return [...partsInFairOrder(items, pathOf, (item) => [item])];
}

/** The same for the parts of files, such as their lines. It works out only as much of the order as is taken. */
export function partsInFairOrder<File, Part>(
  files: readonly File[],
  pathOf: (file: File) => string,
  partsOf: (file: File) => readonly Part[],
  from = 0,
): IterableIterator<Part> {
  if (files.length === 1) return partsOf(files[0]!).values();
  if (files.every((file) => pathOf(file).length <= from)) return files.flatMap(partsOf).values();
  const orders = Array.from(groupByName(files, pathOf, from), ([name, group]) =>
    partsInFairOrder(group, pathOf, partsOf, from + name.length),
  );
  return orders.length === 1 ? orders[0]! : byTurns(orders);
}

/** One item of each source in turn, until all are used up. */
export function* byTurns<Item>(sources: readonly Iterator<Item>[]): Generator<Item> {
  for (let left = sources; left.length > 0;) {
    const going: Iterator<Item>[] = [];
    for (const source of left) {
      const next = source.next();
      if (next.done) continue;
      going.push(source);
      yield next.value;
    }
    left = going;
  }
}

/** Items by the name that starts at an offset of their paths. A folder's has its closing slash. */
export function groupByName<Item>(
  items: readonly Item[],
  pathOf: (item: Item) => string,
  from = 0,
): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const path = pathOf(item);
    const name = path.slice(from, path.indexOf('/', from) + 1 || undefined);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return groups;
}

/** Equal shares of `room`, in which what the modest leave goes to the others. */
export function sharesOf(wants: readonly number[], room: number): number[] {
  let left = room;
  for (const [served, want] of wants.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (wants.length - served));
    if (want > share) return wants.map((each) => Math.min(each, share));
    left -= want;
  }
  return [...wants];
}
