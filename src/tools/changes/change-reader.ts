import { Budget } from '../../base/budget.ts';
import { entryAt, keyOf, type ItemType } from '../../base/entries.ts';
import { limits } from '../../base/limits.ts';
import { isAtOrBelow } from '../../base/relative-paths.ts';
import { entryOf, isInView, netChange, type ChangeType } from '../../catalog/change.ts';
import type { Logged, Mark } from '../../catalog/feed.ts';
import { createRootChanges, type Pin, type RootChanges } from '../../catalog/root-changes.ts';
import { outerRoots } from '../../catalog/selection.ts';
import type { Guard } from '../../guard/guard.ts';
import type { VisibilityFilter } from '../../guard/visibility.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Call } from '../tool.ts';

export interface ReportedChange {
  path: string;
  type: ItemType;
  change_type: ChangeType;
  timestamp: string;
  by?: string;
}

/** What a cursor of `changes` stands for. */
export interface FeedPosition {
  /** By the path of each root. */
  marks: Map<string, Mark>;
  /** The pin of the path that was asked about. */
  pin: Pin | undefined;
  /** No change that is still to be read was made before this. */
  timeMs: number;
}

export interface ChangeBatch {
  changes: ReportedChange[];
  place: FeedPosition;
  /** Whether changes since the earlier place may have been missed. */
  reset: boolean;
  hasMore: boolean;
  /** Whether the catalog's limit leaves out a folder that was asked about. */
  isPartial: boolean;
}

/** Of a line, all but its path: the kind of change, the time and a client's name. */
const lineBytes = 100;
/** The lines around the changes. */
const closingBytes = 200;

interface View {
  root: string;
  service: RootChanges;
  /** What was asked about, from the root. */
  path: string;
  filter: VisibilityFilter;
  pin: Pin | undefined;
}

/** Reads the feeds of a path, or of all roots, as one client may see them. */
class ChangeReader {
  readonly #views: View[];

  constructor(
    private readonly call: Call<unknown>,
    typed: string | undefined,
  ) {
    const { guard } = call;
    const targets =
      typed === undefined
        ? outerRoots(guard.policy).flatMap((root) => guard.probe((silent) => silent.listable(root.path)) ?? [])
        : [guard.listable(typed)];
    this.#views = targets.map((target) => {
      const root = call.rootOf(target.real);
      const [service, path] = [root.service(createRootChanges), root.relative(target.real)];
      return {
        root: root.path,
        service,
        path,
        filter: guard.filter(target, path),
        pin: path ? service.pin(path) : undefined,
      };
    });
  }

  /** Has a listener hear of each pass that finds a change, until the returned function is called. */
  keepLive(listener: () => void): () => void {
    const stops = this.#views.flatMap(({ service: { catalog } }) => [catalog.keepLive(), catalog.observe(listener)]);
    return () => stops.forEach((stop) => stop());
  }

  /** Passes the barrier, and then reads. With no earlier place, it only finds the present one. */
  async read(from: FeedPosition | undefined): Promise<ChangeBatch> {
    const { signal, guard, journal } = this.call;
    const timeMs = Date.now();
    // A new cursor may later be used for any path, so all must be stamped by then.
    const snapshots = await Promise.all(
      this.#views.map(({ service, path }) => service.catalog.fresh(signal, [from ? path : ''])),
    );
    const isPartial = this.#views.some(({ path, filter }, index) =>
      snapshots[index]!.beyondLimit.some(
        (folder) => isAtOrBelow(folder, path) && filter.shows(entryAt(folder, 'directory')),
      ),
    );
    const marks = new Map(this.#views.map(({ root, service }) => [root, service.feed.end]));
    const place = { marks, pin: this.#views[0]?.pin, timeMs };
    const logs = this.#views.map(({ root, service, path, pin }) =>
      pin !== from?.pin && service.catalog.needsPin(path) ? undefined : service.feed.since(from?.marks.get(root)),
    );
    if (!from || logs.includes(undefined))
      return { changes: [], place, reset: from !== undefined, hasMore: false, isPartial };

    const budget = new Budget(this.call.budget - closingBytes, undefined, limits.listItems);
    const changes: ReportedChange[] = [];
    let hasMore = false;
    for (const [index, view] of this.#views.entries()) {
      const log = logs[index]!;
      const { net, count } = take(log, view, budget, guard);
      const start = from.marks.get(view.root)!;
      marks.set(view.root, { ...start, count: start.count + count });
      hasMore ||= count < log.length;
      changes.push(...describe(net, view, journal, from.timeMs));
    }
    return { changes, place: hasMore ? { ...place, timeMs: from.timeMs } : place, reset: false, hasMore, isPartial };
  }
}

interface Net {
  type: ChangeType;
  last: Logged;
}

/** The net change of each visible path, from as much of the start of a log as there is room for. */
function take(
  log: readonly Logged[],
  { path, filter }: View,
  budget: Budget,
  guard: Guard,
): { net: Net[]; count: number } {
  const net = new Map<string, Net>();
  let count = 0;
  for (const change of log) {
    const entry = entryOf(change);
    if (isInView(change, path) && filter.isOpen(entry)) {
      const key = keyOf(entry);
      const earlier = net.get(key);
      const type = netChange(earlier?.type, change.type);
      const bytes = Buffer.byteLength(guard.show(filter.spelled(entry.path))) + lineBytes;
      if (!earlier && !budget.admit(bytes)) break;
      if (!type) budget.refund(bytes);
      net.delete(key);
      if (type) net.set(key, { type, last: change });
    }
    count++;
  }
  return { net: [...net.values()], count };
}

function describe(net: readonly Net[], { filter, service }: View, journal: Journal, sinceMs: number): ReportedChange[] {
  if (net.length === 0) return [];
  const authors = service.authors(journal, sinceMs);
  return net.map(({ type, last }) => {
    const by = authors.of(filter.real(last.path), last);
    // A file that was moved here keeps its older time.
    const timeMs = last.ctimeMs >= sinceMs && last.ctimeMs <= last.seenMs ? last.ctimeMs : last.seenMs;
    return {
      path: filter.spelled(last.path),
      type: last.item,
      change_type: type,
      timestamp: new Date(timeMs).toISOString(),
      ...(by && { by }),
    };
  });
}

/** The changes since a place. If there are none, it waits for some. */
export async function readChanges(
  call: Call<unknown>,
  path: string | undefined,
  from: FeedPosition | undefined,
  waitMs: number,
): Promise<ChangeBatch> {
  const { client, signal, ending } = call;
  const reader = new ChangeReader(call, path);
  let reading = await reader.read(from);
  const hasNews = (): boolean => reading.changes.length > 0 || reading.reset;
  if (waitMs === 0 || hasNews()) return reading;

  call.stepAside();
  let wake: (() => void) | undefined;
  let isOver = false;
  const end = (): void => {
    isOver = true;
    wake?.();
  };
  const timer = setTimeout(end, waitMs);
  const stops = [reader.keepLive(() => wake?.()), client.onRightsChange(end)];
  for (const each of [signal, ending]) each.addEventListener('abort', end);
  try {
    for (;;) {
      // Set before the reading, so that a change just after it is not slept through.
      const woken = new Promise<void>((resolve) => (wake = resolve));
      const isLast = isOver || ending.aborted;
      reading = await reader.read(reading.place);
      const { guard } = client;
      if (guard !== call.guard.silent)
        return { ...(await new ChangeReader({ ...call, guard }, path).read(undefined)), reset: true };
      if (isLast || hasNews()) return reading;
      await woken;
    }
  } finally {
    clearTimeout(timer);
    for (const stop of stops) stop();
    for (const each of [signal, ending]) each.removeEventListener('abort', end);
  }
}
