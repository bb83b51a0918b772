import type { LRUCache } from 'lru-cache';
import { basename, dirname } from 'node:path';
import { sortEntries, typeOf, type Entry, type ItemType } from '../base/entries.ts';
import { unlessFailing } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { isAtOrBelow, join, parentOf } from '../base/relative-paths.ts';
import type { Pace } from '../base/scheduling.ts';
import { foldForDenial } from '../policy/names.ts';
import type { Policy, Visibility } from '../policy/policy.ts';
import type { Authority } from '../system/authority.ts';
import { Folder, statEntry, StatusReader } from '../system/descriptor.ts';
import type { Stats } from '../system/file-handle.ts';
import { CheckedPath, type Listable, type Readable } from './checked-path.ts';
import { isGitDirectory, looksLikeGitDirectory } from './git-directory.ts';

/** Where entries come from, if not from a verified walk that skips git directories: one folder's `raw` list, or an `unverified` walk. */
export type Trust = 'raw' | 'unverified';

/** For each folder that a client has asked about, what was worked out from its verdicts. */
export type Memos = LRUCache<string, WeakMap<object, unknown>>;

/** Of one folder: the bytes of its own readable files, and the subfolders that may hold more. */
export interface FolderWeight {
  bytes: number;
  folders: string[];
  /** Whether the system would not tell the size of one of those files. */
  isPartial?: boolean;
}

/** `named` is for what built-in protection covers, or may cover by the next call. */
const verdicts = ['open', 'ancestor', 'hidden', 'named'] as const;

export function childrenOf(real: string): Entry[] {
  return new Folder(real)
    .use((open) => open.entries())
    .map((entry) => ({ path: entry.name, name: entry.name, type: typeOf(entry) }));
}

/** Only a listing shows an entry whose name is not UTF-8, or whose folder may be read but not entered. */
function isInVerifiedFolder(real: string): boolean {
  const isListed = (): boolean => childrenOf(dirname(real)).some(({ name }) => name === basename(real));
  return unlessFailing(() => statEntry(real)) !== undefined || unlessFailing(isListed) === true;
}

function judge(policy: Policy, absolute: string, type: ItemType): Visibility {
  if (type === 'directory') return policy.visibilityOf(absolute);
  return policy.allows('read', absolute) ? 'open' : 'hidden';
}

/** Whether a real folder is open, or holds something that is readable. */
export function showsFolder(policy: Policy, real: string, visibility = policy.visibilityOf(real)): boolean {
  const shows = ({ name, type }: Entry): boolean => {
    const child = childOf(real, name);
    return type === 'directory' ? showsFolder(policy, child) && !isGitDirectory(child) : policy.allows('read', child);
  };
  return visibility === 'ancestor' ? unlessFailing(() => childrenOf(real).some(shows)) === true : visibility === 'open';
}

/** What one client may know of the entries below one folder, under the folder's spelled and its real path. */
export class VisibilityFilter {
  readonly #authority: Authority;
  readonly #isLinked: boolean;
  readonly #status = new StatusReader();
  /** Entries mostly come a folder at a time, and each is asked about several times in a row. */
  #lastFolder: { prefix: string; isPlain(name: string): boolean } | undefined;
  #lastPlain: string | undefined;

  constructor(
    authority: Authority,
    private readonly policy: Policy,
    private readonly memos: Memos,
    readonly folder: Listable,
    /** The folder's own path among the entries. */
    readonly start: string,
    private readonly trust?: Trust,
  ) {
    this.#authority = authority;
    this.#isLinked = folder.path !== folder.real;
  }

  /** From the folder. */
  relative(path: string): string {
    return this.start === '' ? path : path.slice(this.start.length + 1);
  }

  /** The absolute path by which replies name an entry. */
  spelled(path: string): string {
    return childOf(this.folder.path, this.relative(path));
  }

  real(path: string): string {
    return childOf(this.folder.real, this.relative(path));
  }

  visibilityOf(path: string, type: ItemType): Visibility {
    if (this.#isPlain(path)) return 'open';
    const { policy } = this;
    const isHiddenAsSpelled = this.#isLinked && judge(policy, this.spelled(path), type) === 'hidden';
    return isHiddenAsSpelled ? 'hidden' : judge(policy, this.real(path), type);
  }

  /** True only if no rule that takes a right away comes near the path. */
  #isPlain(path: string): boolean {
    if (path === this.#lastPlain) return true;
    if (path.length <= this.start.length || this.#isLinked) return false;
    let folder = this.#lastFolder;
    if (!folder || path.includes('/', folder.prefix.length) || (folder.prefix && !path.startsWith(folder.prefix))) {
      const parent = parentOf(path);
      const isPlain = this.policy.plainlyReadableIn(this.real(parent));
      folder = this.#lastFolder = { prefix: join(parent, ''), isPlain };
    }
    if (!folder.isPlain(path.slice(folder.prefix.length))) return false;
    this.#lastPlain = path;
    return true;
  }

  /** Whether more than its name may be told. */
  isOpen({ path, type }: Entry): boolean {
    return this.visibilityOf(path, type) === 'open';
  }

  /** Readable, or a folder on the way to something that is. */
  shows({ path, type }: Entry, trust = this.trust, visibility = this.visibilityOf(path, type)): boolean {
    if (visibility !== 'open' && !showsFolder(this.policy, this.real(path), visibility)) return false;
    if (trust === 'unverified') return isInVerifiedFolder(this.real(path));
    return trust !== 'raw' || type !== 'directory' || !isGitDirectory(this.real(path));
  }

  /** Whether only built-in protection closes it. Its name may then be told, unless its folder is closed too. */
  isProtected({ path, type }: Entry): boolean {
    if (this.visibilityOf(path, type) === 'open') return false;
    const kinds = [this.real(path), this.spelled(path)].map(
      (each) => this.policy.refusal('read', each, type === 'directory' ? type : 'file')?.kind,
    );
    return (
      kinds.includes('unreadable') &&
      kinds.every((kind) => kind === undefined || kind === 'unreadable') &&
      this.visibilityOf(parentOf(path), 'directory') !== 'hidden'
    );
  }

  /** The few entries that are worth a call of `isProtected`, among those of each folder. Each list is gone through once. */
  mayBeProtected(siblings: readonly (readonly Entry[])[]): readonly Entry[] {
    const known = this.remember('suspects', this.policy, () => new WeakMap<object, readonly Entry[]>());
    const among = (entries: readonly Entry[]): readonly Entry[] => {
      const folder = entries[0] && parentOf(entries[0].path);
      if (folder === undefined || !isAtOrBelow(folder, this.start)) return [];
      const paths = new Set([this.real(folder), this.spelled(folder)]);
      const matches = Array.from(paths, (each) => this.policy.parts.denials.match(each));
      if (matches.some(({ covering }) => covering.unreadable))
        return this.visibilityOf(folder, 'directory') === 'hidden' ? [] : entries;
      const patterns = matches.flatMap(({ open }) => open);
      return entries.filter((entry) => {
        const folded = foldForDenial(entry.name);
        return patterns.some((node) => node.mayMatch(folded)) && this.#lastingVerdict(entry) === 'named';
      });
    };
    const once = (list: object, find: () => readonly Entry[]): readonly Entry[] =>
      known.get(list) ?? known.set(list, find()).get(list)!;
    return once(siblings, () => siblings.flatMap((entries) => once(entries, () => among(entries))));
  }

  /** False only if `mayBeProtected` would find nothing among some names of a folder, which are joined by slashes. */
  mayProtectAny(folder: string, names: string): boolean {
    // Other names are folded by more than their case.
    if (/[^ -~]|[. ](\/|$)/.test(names)) return true;
    const folded = names.toLowerCase();
    return [...new Set([this.real(folder), this.spelled(folder)])].some((each) => {
      const { covering, open } = this.policy.parts.denials.match(each);
      return covering.unreadable !== undefined || open.some((node) => node.mayMatchAny(folded));
    });
  }

  /** Whether a folder's files are protected only by patterns that hold at any depth, and not for a link that leads to them. */
  protectsByNameAlone(folder: string): boolean {
    const { covering, suspects, open } = this.policy.parts.denials.match(this.real(folder));
    return !this.#isLinked && !covering.unreadable && !suspects && open.every((node) => node.repeats);
  }

  /** `shows` for the entry at an index of a list that never changes. Each is judged only once. */
  showsAmong(entries: readonly Entry[], withProtected = false): (index: number) => boolean {
    const known = this.remember('verdicts', entries, () => new Uint8Array(entries.length));
    return (index) => {
      const entry = entries[index]!;
      const verdict = verdicts[(known[index] ||= 1 + verdicts.indexOf(this.#lastingVerdict(entry))) - 1]!;
      if (verdict !== 'named') return this.shows(entry, this.trust, verdict);
      return this.shows(entry) || (withProtected && this.isProtected(entry) && this.shows(entry, this.trust, 'open'));
    };
  }

  #lastingVerdict(entry: Entry): (typeof verdicts)[number] {
    if (this.#isPlain(entry.path)) return 'open';
    const visibility = this.visibilityOf(entry.path, entry.type);
    const isNamed = visibility === 'open' ? this.policy.contentDecides(this.real(entry.path)) : this.isProtected(entry);
    return isNamed ? 'named' : visibility;
  }

  /** The folder's own entries that show, sorted. Their paths are their names. */
  children(): Entry[] {
    return sortEntries(childrenOf(this.folder.real)).filter((entry) => this.shows(entry, 'raw'));
  }

  /** A file that a walk has found. Its name is enough to judge by: opening it fails if a link has taken the place of any part. */
  admit(file: string): Readable | undefined {
    if (this.visibilityOf(file, 'file') !== 'open' || /(^|\/)\.\.(\/|$)/.test(file)) return undefined;
    return new CheckedPath(this.#authority, { list: true, read: true }, this.spelled(file), this.real(file));
  }

  /** Through the entry's verified folder, which stays open until `close`. */
  statusOf(entry: Entry): Stats | undefined {
    return this.isOpen(entry) ? this.#status.of(this.real(entry.path)) : undefined;
  }

  /** Nothing for an open folder that the system does not let us read. */
  async weigh(folder: string, counts: (entry: Entry) => boolean, pace: Pace): Promise<FolderWeight | undefined> {
    const weight: FolderWeight = { bytes: 0, folders: [] };
    const entries = unlessFailing(() => childrenOf(this.real(folder)));
    if (!entries) return this.visibilityOf(folder, 'directory') === 'open' ? undefined : weight;
    if (looksLikeGitDirectory((name) => entries.some((entry) => entry.name === name))) return weight;
    for (const { name, type } of entries) {
      const entry = { path: join(folder, name), name, type };
      if (!counts(entry)) continue;
      if (type === 'file' && this.isOpen(entry)) {
        const stats = this.#status.of(this.real(entry.path));
        weight.bytes += stats?.size ?? 0;
        weight.isPartial ||= !stats;
      } else if (type === 'directory' && this.visibilityOf(entry.path, type) !== 'hidden')
        weight.folders.push(entry.path);
      const rest = pace();
      if (rest) await rest;
    }
    return weight;
  }

  close(): void {
    this.#status.close();
  }

  /** Keeps, for this client and folder alone, what follows from judging a shared list that never changes. */
  remember<Value>(what: string, list: object, compute: () => Value): Value {
    const key = `${what}\0${this.folder.path}\0${this.folder.real}`;
    const memo = this.memos.get(key) ?? this.memos.set(key, new WeakMap()).get(key)!;
    return (memo.get(list) ?? memo.set(list, compute()).get(list)) as Value;
  }
}
