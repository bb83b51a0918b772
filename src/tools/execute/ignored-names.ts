import path from 'node:path';
import type { Entry } from '../../base/entries.ts';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import type { Listings } from '../../guard/sandbox/listings.ts';
import { lstatOrNone } from '../../system/real-path.ts';

const replaceable = /[\\/](node_modules|__pycache__|\.\w+[-_]cache)([\\/]|$)/;

/** The names of what a checkpoint leaves out in one root, at every depth, so that what a run removes there can be told. */
export class IgnoredNames {
  /** By their folders. */
  #before = new Map<string, readonly Pick<Entry, 'name'>[]>();
  /** The folders that are themselves covered by the checkpoint. */
  #parents = new Set<string>();
  /** Of the outermost files. */
  #sizes = new Map<string, number>();

  constructor(private readonly listings: Listings) {}

  /** `tops` are the real paths of the outermost entries that are left out. */
  async update(tops: readonly string[], signal: AbortSignal | undefined): Promise<void> {
    const [before, queue, pace] = [new Map<string, Pick<Entry, 'name'>[]>(), [...tops], pacer(signal)];
    for (const real of tops) {
      const parent = path.dirname(real);
      (before.get(parent) ?? before.set(parent, []).get(parent)!).push({ name: path.basename(real) });
    }
    [this.#before, this.#parents] = [before, new Set(before.keys())];
    let room = limits.walkEntries;
    for (const real of queue) {
      const entries = this.#entriesOf(real);
      if (!entries || (room -= entries.length) < 0) continue;
      this.#before.set(real, entries);
      for (const { name, type } of entries) if (type === 'directory') queue.push(childOf(real, name));
      await pace();
    }
    this.#sizes = new Map();
    let left = limits.sizedIgnored;
    for (const real of this.files()) {
      if (left-- === 0) break;
      const stats = lstatOrNone(real);
      if (stats?.isFile() && stats.size > 0) this.#sizes.set(real, stats.size);
    }
  }

  /** The files that have gone or become shorter since `update`, with the sizes that they had. */
  shrunk(): [real: string, size: number][] {
    return [...this.#sizes].filter(([real, size]) => (lstatOrNone(real)?.size ?? 0) < size);
  }

  /** The outermost real paths that have gone since `update`. */
  async vanished(): Promise<string[]> {
    const [gone, pace] = [[] as string[], pacer()];
    for (const [real, old] of this.#before) {
      const now = this.#entriesOf(real) ?? (this.#parents.has(real) ? [] : old);
      await pace();
      if (now === old) continue;
      // Names that are not UTF-8 may read alike, so they are counted.
      const counts = new Map<string, number>();
      for (const { name } of now) counts.set(name, (counts.get(name) ?? 0) + 1);
      for (const { name } of old) {
        if (!counts.get(name)) gone.push(childOf(real, name));
        else counts.set(name, counts.get(name)! - 1);
      }
    }
    return gone;
  }

  /** Whether a file has been emptied since a time, or a new one has taken its name, as a rotation of logs does. */
  async hasLostContent(sinceMs: number): Promise<boolean> {
    const pace = pacer();
    for (const real of this.files()) {
      const stats = lstatOrNone(real);
      if (stats?.isFile() && (stats.birthtimeMs > sinceMs || (stats.size === 0 && stats.mtimeMs > sinceMs)))
        return true;
      await pace();
    }
    return false;
  }

  /** As at `update`, folders among them. Packages and caches are many, and can be made again. */
  *files(): Iterable<string> {
    for (const [real, entries] of this.#before)
      if (this.#parents.has(real) || !replaceable.test(real)) for (const { name } of entries) yield childOf(real, name);
  }

  #entriesOf(real: string): readonly Entry[] | undefined {
    const stats = lstatOrNone(real);
    return stats?.isDirectory() ? unlessFailing(() => this.listings.of(real, stats)) : undefined;
  }
}
