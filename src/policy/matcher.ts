import { LRUCache } from 'lru-cache';
import path from 'node:path';
import { anyNamePasses } from '../base/name-filters.ts';
import { nameTest } from './glob.ts';
import type { Root, Rule, RuleKind, Segment } from './rule.ts';

/** The first rule of each kind that matches a path or a folder above it. */
export type Covering = Readonly<Partial<Record<RuleKind, Rule>>>;

/** Where the patterns stand at one path. */
export interface Match {
  readonly covering: Covering;
  /** Each `ambiguous` rule that matches the path or a folder above it, and where. The content decides for each. */
  readonly suspects?: readonly { rule: Rule; path: string }[];
  /** The patterns that may still match further down. */
  readonly open: readonly Node[];
}

const foldersKept = 20_000;

class Node {
  readonly names = new Map<string, Node>();
  readonly globs = new Map<string, { matches: (name: string) => boolean; next: Node }>();
  readonly rules: Rule[] = [];
  /** The kinds of the rules that end further down. */
  readonly kindsBelow = new Set<RuleKind>();
  anyDepth: Node | undefined;

  #anyGlob: RegExp | undefined;
  #anyName: ((names: string) => boolean) | undefined;

  constructor(readonly repeats = false) {}

  /** False only if no name or glob here can match. Most globs are `*.ext` or `name.*`, and their fixed parts tell. */
  mayMatch(name: string): boolean {
    if (this.names.has(name)) return true;
    return (
      this.globs.size > 0 &&
      (this.#anyGlob ??= new RegExp([...this.globs.keys()].map(fixedPartOf).join('|'))).test(name)
    );
  }

  /** The same for many names, joined by slashes. */
  mayMatchAny(names: string): boolean {
    return (this.#anyName ??= anyNamePasses([
      ...Array.from(this.names.keys(), (name) => `^${name.replace(/\W/g, (sign) => (sign === '.' ? '\\.' : '[^/]'))}$`),
      ...Array.from(this.globs.keys(), fixedPartOf),
    ]))(names);
  }
}

/**
 * Many patterns as one tree of names, walked a component at a time. So a root never becomes part of a glob,
 * hundreds of rules cost little more than one, and a folder's state serves all its files.
 */
export class Matcher {
  readonly #top = new Node();
  readonly #linkedRoots: ReadonlyMap<string, string>;
  readonly #folders = new LRUCache<string, Match>({ maxSize: foldersKept, sizeCalculation: () => 1 });
  /** Paths mostly come a folder at a time. */
  #last: { prefix: string; match: Match } | undefined;

  constructor(
    roots: readonly Root[],
    /** Gives the form in which names are compared. */
    private readonly fold: (name: string) => string,
  ) {
    this.#linkedRoots = new Map(
      roots.filter((root) => root.spelled !== root.path).map((root) => [root.path, root.spelled]),
    );
  }

  add(segments: readonly Segment[], rule: Rule): void {
    let node = this.#top;
    for (const segment of segments) {
      node.kindsBelow.add(rule.kind);
      node = this.#child(node, segment);
    }
    node.rules.push(rule);
  }

  match(absolute: string): Match {
    const match = this.#matchAsSpelled(absolute);
    // A root that is a link answers to patterns for either of its names.
    const spelled = this.#linkedRoots.size > 0 ? this.#linkedRoots.get(absolute) : undefined;
    if (spelled === undefined) return match;
    const other = this.#walk(spelled);
    return {
      covering: { ...other.covering, ...match.covering },
      open: [...match.open, ...other.open],
      suspects: match.suspects,
    };
  }

  /** Makes a test that passes only names in a folder whose `covering` and `suspects` are the folder's own. */
  unmatchedIn(folder: string): (name: string) => boolean {
    if ([...this.#linkedRoots.keys()].some((root) => path.dirname(root) === folder)) return () => false;
    const nodes = this.match(folder).open.filter((node) => node.names.size + node.globs.size > 0);
    return (name) => {
      const folded = this.fold(name);
      for (const node of nodes) if (node.mayMatch(folded)) return false;
      return true;
    };
  }

  #child(node: Node, segment: Segment): Node {
    if (typeof segment === 'string') {
      const name = this.fold(segment);
      if (!node.names.has(name)) node.names.set(name, new Node());
      return node.names.get(name)!;
    }
    if ('anyDepth' in segment) return (node.anyDepth ??= new Node(true));
    const glob = this.fold(segment.glob);
    if (!node.globs.has(glob)) node.globs.set(glob, { matches: nameTest(glob), next: new Node() });
    return node.globs.get(glob)!.next;
  }

  #matchAsSpelled(absolute: string): Match {
    const nameStart = absolute.lastIndexOf(path.sep) + 1;
    const last = this.#last;
    if (last?.prefix.length === nameStart && nameStart < absolute.length && absolute.startsWith(last.prefix)) {
      return this.#step(last.match, absolute.slice(nameStart), absolute);
    }

    const parent = path.dirname(absolute);
    if (parent === absolute) return this.#walk(absolute);
    let above = this.#folders.get(parent);
    if (!above) {
      above = this.match(parent);
      this.#folders.set(parent, above);
    }
    this.#last = { prefix: absolute.slice(0, nameStart), match: above };
    return this.#step(above, absolute.slice(nameStart), absolute);
  }

  #walk(absolute: string): Match {
    const parent = path.dirname(absolute);
    if (parent !== absolute) return this.#step(this.#walk(parent), path.basename(absolute), absolute);
    return this.#step(
      { covering: {}, open: this.#top.anyDepth ? [this.#top, this.#top.anyDepth] : [this.#top] },
      absolute,
    );
  }

  #step(above: Match, rawName: string, absolute = rawName): Match {
    if (above.open.length === 0) return above;
    const name = this.fold(rawName);
    // Most names match nothing, and below a plain folder that leaves all as it was.
    if (above.open.every((node) => node.repeats && !node.mayMatch(name))) return above;
    const open: Node[] = [];
    let { covering, suspects } = above;
    const reach = (node: Node | undefined): void => {
      if (!node || open.includes(node)) return;
      open.push(node);
      for (const rule of node.rules) {
        if (rule.secretKind) suspects = [...(suspects ?? []), { rule, path: absolute }];
        else if (!covering[rule.kind]) covering = { ...covering, [rule.kind]: rule };
      }
      reach(node.anyDepth);
    };
    for (const node of above.open) {
      if (node.repeats) reach(node);
      if (!node.mayMatch(name)) continue;
      reach(node.names.get(name));
      for (const { matches, next } of node.globs.values()) if (matches(name)) reach(next);
    }
    return { covering, open, suspects };
  }
}

/** The source of a regex for the longest plain text that every match of a glob has. It is empty if there is none. */
function fixedPartOf(glob: string): string {
  // With nesting or escapes it is hard to say what is plain.
  const outline = glob.replace(/\([^()[\]{}]*\)|\{[^()[\]{}]*\}|\[[^()[\]{}]+\]/g, '*');
  if (/[()[\]{}|\\]/.test(outline)) return '';
  const part = (outline.match(/[\w.~-]+/g) ?? []).reduce((a, b) => (b.length > a.length ? b : a), '');
  const [start, end] = [outline.startsWith(part) ? '^' : '', outline.endsWith(part) ? '$' : ''];
  return part && start + part.replaceAll('.', '\\.') + (start ? '' : end);
}
