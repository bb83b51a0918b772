// A rule that names a link also covers where it leads, and holds each link on the way there in place.
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { below, componentsOf, isWithin } from '../base/paths.ts';
import { isWithinTick, stampOf, type Stamp } from '../base/stamp.ts';
import type { PathRule } from '../policy/compile.ts';
import { nameTest } from '../policy/glob.ts';
import { foldForDenial } from '../policy/names.ts';
import type { Placed } from '../policy/pattern.ts';
import { anyDepth, type Root, type Segment } from '../policy/rule.ts';
import { direntsAt } from '../system/descriptor.ts';
import { lstatOrNone, walkPath } from '../system/real-path.ts';

type Entries = ReturnType<typeof direntsAt>;

interface Search {
  run(): PathRule[];
  /** Of the folders in the roots that it looked into. A link cannot come or change without moving one. */
  stamps: Map<string, Stamp | undefined>;
  /** A search of many folders is not checked by every call. */
  restMs: number;
  checkedAt: number;
}

/** The rules that come from links, for one client. What a link has once led to stays covered while the server runs. */
export class LinkSurvey {
  #roots: readonly Root[] = [];
  /** By the name of the search that found them, and then by their JSON. */
  readonly #found = new Map<string, Map<string, PathRule>>();
  readonly #searches = new Map<string, Search>();
  #running: Search | undefined;
  /** Many searches look into the top of a root, which is read once for them all. */
  readonly #listings = new Map<string, { stamp: Stamp | undefined; entries: Entries }>();

  /** Before the rules are loaded anew. */
  start(roots: readonly Root[]): void {
    this.#roots = roots;
    this.#searches.clear();
    this.#listings.clear();
  }

  /** `run` must look at the disk through `entries` and `follow`. */
  find(name: string, run: () => PathRule[], restMs = 0): PathRule[] {
    this.#searches.set(name, { run, stamps: new Map(), restMs, checkedAt: performance.now() });
    this.#addsRules(name);
    return [...this.#found.get(name)!.values()];
  }

  /** Whether a link now leads to something that the rules do not cover. */
  hasGrown(): boolean {
    this.#listings.clear();
    const now = new Map<string, Stamp | undefined>();
    const hasMoved = ([folder, stamp]: [string, Stamp | undefined]): boolean =>
      (now.get(folder) ?? now.set(folder, stampOfFolder(folder)).get(folder)) !== stamp;
    const time = performance.now();
    return [...this.#searches].some(([name, search]) => {
      if (time - search.checkedAt < search.restMs) return false;
      search.checkedAt = time;
      return [...search.stamps].some(hasMoved) && this.#addsRules(name);
    });
  }

  entries(folder: string): Entries {
    const listing = this.#listings.get(folder) ?? {
      stamp: stampOfFolder(folder),
      entries: unlessFailing(() => direntsAt(folder)) ?? [],
    };
    this.#listings.set(folder, listing);
    this.#note(folder, () => listing.stamp);
    return listing.entries;
  }

  /** Where some names lead from a real folder, and the links on the way. */
  follow(folder: string, ...names: string[]): { real: string; links: string[] } {
    const links: string[] = [];
    const real = walkPath([folder, ...names], (step) => {
      this.#note(path.dirname(step));
      if (lstatOrNone(step)?.isSymbolicLink()) links.push(step);
    });
    return { real, links };
  }

  /** For one place of a `deny`. A `**` is not searched, and a last `*` stands for the folder, whose own links do not count. */
  denied(text: string, { base, rest }: Placed): PathRule[] {
    const top = this.#roots.find((root) => isWithin(base, root.path))?.path ?? path.parse(base).root;
    const segments = [...componentsOf(below(base, top)).filter(Boolean), ...rest];
    const walk = (folder: string, [segment, ...after]: Segment[]): PathRule[] => {
      if (segment === undefined) return [];
      if (typeof segment !== 'string' && 'anyDepth' in segment) return walk(folder, after);
      return this.#namesFor(folder, segment, after.length === 0).flatMap((name) => {
        const { real, links } = this.follow(folder, name);
        // Nothing lies below a file.
        if (lstatOrNone(real)?.isFile() && after.some((each) => each !== anyDepth)) return [];
        const pins = links.map((link): PathRule => ({ kind: 'pinned', text, path: link }));
        const target: PathRule[] = links.length > 0 ? [{ kind: 'deny', text, path: real, rest: after }] : [];
        return [...pins, ...target, ...walk(real, after)];
      });
    };
    return this.find(JSON.stringify([text, base]), () => walk(top, segments));
  }

  #namesFor(folder: string, segment: string | { glob: string }, isLast: boolean): string[] {
    if (typeof segment !== 'string' && isLast && segment.glob === '*') return [];
    const entries = this.entries(folder).filter((entry) => entry.isSymbolicLink() || (!isLast && entry.isDirectory()));
    if (typeof segment === 'string') {
      const folded = foldForDenial(segment);
      // As written too, since a folder may be entered though it cannot be listed.
      return [
        segment,
        ...entries.map(({ name }) => name).filter((name) => name !== segment && foldForDenial(name) === folded),
      ];
    }
    const matches = entries.length > 0 && nameTest(foldForDenial(segment.glob));
    return entries.map(({ name }) => name).filter((name) => matches && matches(foldForDenial(name)));
  }

  #addsRules(name: string): boolean {
    const rules = this.#found.get(name) ?? this.#found.set(name, new Map()).get(name)!;
    const known = rules.size;
    this.#running = this.#searches.get(name)!;
    this.#running.stamps.clear();
    for (const rule of this.#running.run()) rules.set(JSON.stringify(rule), rule);
    return rules.size > known;
  }

  #note(folder: string, stamp = stampOfFolder): void {
    const { stamps } = this.#running!;
    if (!stamps.has(folder) && this.#roots.some((root) => isWithin(folder, root.path)))
      stamps.set(folder, stamp(folder));
  }
}

/** One that is too fresh to prove anything equals no other. */
function stampOfFolder(folder: string): Stamp | undefined {
  const stats = lstatOrNone(folder);
  return stats && (isWithinTick(stats.ctimeMs) ? NaN : stampOf(stats));
}
