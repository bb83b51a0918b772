import path from 'node:path';
import type { Entry } from '../../base/entries.ts';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import type { Listings } from '../../guard/sandbox/listings.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { isTouched } from '../../system/touched.ts';

/** Packages and caches are many, and can be made again. */
const replaceable = /^(node_modules|__pycache__|\.\w+[-_]cache)$/;

/** The names of what a checkpoint leaves out in one root, at every depth, so that what a run removes there can be told. */
export class IgnoredNames {
  /** By their folders. */
  #before = new Map<string, readonly Pick<Entry, 'name'>[]>();
  /** The folders that are themselves covered by the checkpoint. */
  #parents = new Set<string>();
  /** The folders that are, or lie in, packages and caches. */
  #replaceable = new Set<string>();
  #isWhole = true;

  constructor(private readonly listings: Listings) {}

  /** `tops` are the real paths of the outermost entries that are left out. */
  async update(tops: readonly string[], signal: AbortSignal | undefined): Promise<void> {
    const [before, queue, pace] = [new Map<string, Pick<Entry, 'name'>[]>(), [...tops], pacer(signal)];
    for (const real of tops) {
      const parent = path.dirname(real);
      (before.get(parent) ?? before.set(parent, []).get(parent)!).push({ name: path.basename(real) });
    }
    [this.#before, this.#parents] = [before, new Set(before.keys())];
    [this.#replaceable, this.#isWhole] = [new Set(), true];
    let room = limits.walkEntries;
    for (const real of queue) {
      const entries = this.#entriesOf(real);
      if (!entries) continue;
      if (this.#replaceable.has(path.dirname(real)) || replaceable.test(path.basename(real)))
        this.#replaceable.add(real);
      if ((room -= entries.length) < 0) {
        this.#isWhole &&= this.#replaceable.has(real);
        continue;
      }
      this.#before.set(real, entries);
      for (const { name, type } of entries) if (type === 'directory') queue.push(childOf(real, name));
      await pace();
    }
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

  /** False only if each of `files` is still there, and has not been touched since a time. */
  async mayHaveChanged(sinceMs: number): Promise<boolean> {
    if (!this.#isWhole) return true;
    const pace = pacer();
    for (const real of this.files()) {
      if (isTouched(real, sinceMs)) return true;
      await pace();
    }
    return false;
  }

  /** As at `update`, without packages and caches. A folder that could not be listed counts as a file. */
  *files(): Iterable<string> {
    for (const [folder, entries] of this.#before)
      for (const { name } of this.#replaceable.has(folder) ? [] : entries) {
        const real = childOf(folder, name);
        if (!this.#before.has(real) && !this.#replaceable.has(real)) yield real;
      }
  }

  #entriesOf(real: string): readonly Entry[] | undefined {
    const stats = lstatOrNone(real);
    return stats?.isDirectory() ? unlessFailing(() => this.listings.of(real, stats)) : undefined;
  }
}
