import path from 'node:path';
import type { Entry, ItemType } from '../../base/entries.ts';
import { ScopeError, systemCode, unlessFailing } from '../../base/errors.ts';
import { childOf, componentsOf } from '../../base/paths.ts';
import { gitDirectoryRule } from '../../policy/compile.ts';
import { foldForDenial } from '../../policy/names.ts';
import type { Policy, Refusal } from '../../policy/policy.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { linkTargetOf, misnamedIn } from '../../system/sandbox/entries.ts';
import type { Mount, Reach } from '../../system/sandbox/sandbox.ts';
import { isInGitDirectory, looksLikeGitDirectory } from '../git-directory.ts';
import { childrenOf } from '../visibility.ts';
import type { Listings } from './listings.ts';

/** An entry at which the client's rights differ from those of its folder. */
export interface Boundary extends Mount {
  type: ItemType;
  /** The reach of its folder. */
  around: Reach;
  /** Why it has less than its folder, where a rule says so. */
  refusal?: Refusal;
  /** Whether it is hidden only because what it holds cannot be seen. */
  isUnlistable?: boolean;
}

export interface Place {
  path: string;
  reach: Reach;
  /** For a folder outside the roots: in how many levels secrets are looked for. */
  levels?: number;
  /** Set by the first walk that reads it. */
  inode?: number;
}

/** Whether git would run what is at a real path, by `core.hooksPath`. A link on the way there counts too. */
export interface HookTest {
  (real: string, isLink: boolean): boolean;
  /** The folders of the files that hooks link to, which may have any name. */
  linkedIn?: ReadonlySet<string>;
  /** The files and folders that it was made from. */
  places?: readonly string[];
}

interface Walk {
  isHook?: HookTest;
  enters?(folder: string): boolean;
}

interface Child {
  path: string;
  type: ItemType;
  /** Whether no rule singles it out, so that it has the rights of its folder. */
  isPlain: boolean;
  bytes?: Buffer;
}

interface Listing {
  isGit: boolean;
  /** All but the plain files. */
  children: Child[];
}

const hookRule: Refusal = { kind: 'unwritable', text: 'core.hooksPath' };

const kernelFolders = new Set(['/proc', '/sys', '/dev']);

/**
 * Finds where one policy's rights change in the roots, in ignored folders too, and the secrets in the folders that are
 * shown beside them. Each walk looks at every folder again, but judges only those that have changed.
 */
export class Survey {
  readonly #judged = new WeakMap<readonly Entry[], Listing>();
  readonly #seenAt = new WeakMap<Place, readonly Entry[]>();
  readonly #namesOfPrograms: ReadonlySet<string>;

  constructor(
    readonly policy: Policy,
    private readonly listings: Listings,
    private readonly shown: readonly Place[],
  ) {
    this.#namesOfPrograms = new Set(policy.parts.namedExactly.flatMap(componentsOf).map((name) => foldForDenial(name)));
  }

  /** Adds all the boundaries to `found`. It yields each folder before reading it. */
  *all(found: Boundary[], isHook?: HookTest): Generator<Place> {
    const { policy } = this;
    for (const top of new Set(policy.roots.map((root) => policy.rootOf(root.path)!.path))) {
      if (!lstatOrNone(top)?.isDirectory()) continue;
      const judged = this.#judge({ path: top, type: 'directory', isPlain: false }, 'way');
      const reach = isInGitDirectory(path.dirname(top)) ? 'hidden' : judged.reach;
      found.push({ ...judged, reach });
      if (reach !== 'hidden') yield* this.below({ path: top, reach }, found, { isHook });
    }
    for (const top of this.shown) yield* this.below(top, found, {});
  }

  /** The same below one folder, and in the folders that `enters` passes. */
  *below(top: Place, found: Boundary[], { isHook, enters }: Walk): Generator<Place> {
    const queue = [top];
    for (const folder of queue) {
      yield folder;
      const listing = this.#list(folder);
      if (listing === 'gone') continue;
      if (listing === 'unlistable' || listing.isGit) {
        if (folder.reach === 'way') continue;
        const why = listing === 'unlistable' ? { isUnlistable: true } : { refusal: gitDirectoryRule };
        found.push({ ...folder, type: 'directory', isFolder: true, reach: 'hidden', around: folder.reach, ...why });
        continue;
      }
      if (folder.levels !== undefined) {
        for (const { path: real, type, isPlain } of listing.children) {
          const refusal = isPlain ? undefined : this.#secretRule(real);
          if (refusal || type === 'other')
            found.push({ path: real, type, isFolder: type === 'directory', reach: 'hidden', around: 'read', refusal });
          else if (type === 'directory' && folder.levels > 1 && !kernelFolders.has(real) && enters?.(real) !== false)
            queue.push({ path: real, reach: 'read', levels: folder.levels - 1 });
        }
        continue;
      }
      // Where hooks lie among other files, those that are plain must be looked at too.
      const holdsHooks =
        folder.reach === 'write' &&
        (isHook?.linkedIn?.has(folder.path) || isHook?.(childOf(folder.path, 'pre-commit'), false));
      for (const child of holdsHooks ? withFiles(folder.path, listing.children) : listing.children) {
        const inherits = child.isPlain && !child.bytes && folder.reach !== 'way';
        let boundary = inherits ? undefined : this.#judge(child, folder.reach);
        if (isHook && (boundary?.reach ?? folder.reach) === 'write' && this.#isProtectedHook(child, isHook))
          boundary = { ...this.#judge(child, folder.reach), reach: 'read', refusal: hookRule };
        const reach = boundary?.reach ?? folder.reach;
        if (boundary && reach !== folder.reach && !(reach === 'hidden' && folder.reach === 'way')) found.push(boundary);
        if (
          child.type === 'directory' &&
          reach !== 'hidden' &&
          !kernelFolders.has(child.path) &&
          enters?.(child.path) !== false
        )
          queue.push({ path: child.path, reach });
      }
    }
  }

  /** What a folder held in the first walk that read it. */
  seenAt(folder: Place): readonly Entry[] {
    return this.#seenAt.get(folder) ?? [];
  }

  /** Outside the roots, where no grant counts. */
  #secretRule(real: string): Refusal | undefined {
    const { covering, suspects } = this.policy.parts.denials.match(real);
    const firm = covering.closed ?? covering.deny;
    if (firm || covering.unprotect) return firm;
    const kind = this.policy.contentDecides(real);
    const isSecret = kind && this.policy.parts.holdsSecret?.(real, kind);
    return covering.unreadable ?? (isSecret ? { kind: 'unreadable', text: suspects!.at(-1)!.rule.text } : undefined);
  }

  #isProtectedHook({ path: real, type }: Child, isHook: HookTest): boolean {
    // A folder counts if whatever it might hold would.
    const asked = type === 'directory' ? childOf(real, '_') : real;
    return isHook(asked, type === 'symlink') && !this.policy.parts.denials.match(real).covering.unprotect;
  }

  #judge({ path: real, type, isPlain, bytes }: Child, around: Reach): Boundary {
    const { policy } = this;
    const entryType = type === 'other' ? 'file' : type;
    const refusal = policy.refusal('write', real, entryType);
    const entry = { path: real, type, isFolder: type === 'directory', around, refusal, bytes, isExposed: true };
    // No checkpoint can name it, so it must not change.
    if (bytes && isPlain && type === 'file' && around !== 'way') return { ...entry, reach: 'read' };
    // A socket or a FIFO leads to a process outside.
    if (type === 'other' || bytes) return { ...entry, reach: 'hidden' };
    const target = type === 'symlink' ? { target: linkTargetOf(real) ?? '' } : {};
    if (!refusal) return { ...entry, ...target, reach: 'write' };
    const unread = policy.refusal('read', real, entryType);
    if (type !== 'directory') return { ...entry, ...target, reach: unread ? 'hidden' : 'read' };
    // `notes/*` gives all that is in a folder, though not the folder.
    const isOpen = !unread || (unread.kind === 'ungranted' && policy.parts.grants.match(real).covering['read-inside']);
    if (!isOpen) return { ...entry, reach: policy.visibilityOf(real) === 'hidden' ? 'hidden' : 'way' };
    const { covering } = policy.parts.denials.match(real);
    const isBarred = covering.frozen ?? (covering.unprotect ? undefined : (covering.unwritable ?? covering.unreadable));
    const given = policy.parts.grants.match(real).covering;
    const isWritable = refusal.kind === 'ungranted' && (given.write ?? given['write-inside']) && !isBarred;
    return { ...entry, reach: isWritable ? 'write' : 'read' };
  }

  #list(folder: Place): Listing | 'gone' | 'unlistable' {
    const { path: real, levels } = folder;
    const stats = lstatOrNone(real);
    // A folder that may be listed but not entered gives names, and nothing of what they are.
    if (stats && stats.uid === process.getuid?.() && (stats.mode & 0o500) !== 0o500) return 'unlistable';
    if (!stats?.isDirectory()) return 'gone';
    try {
      const entries = this.listings.of(real, stats);
      if (!this.#seenAt.has(folder)) this.#seenAt.set(folder, entries);
      folder.inode ??= stats.ino;
      if (!this.#judged.has(entries))
        this.#judged.set(entries, levels === undefined ? this.#read(real, entries) : this.#readShown(real, entries));
      return this.#judged.get(entries)!;
    } catch (error) {
      const isGone = error instanceof ScopeError || ['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '');
      return isGone ? 'gone' : 'unlistable';
    }
  }

  #readShown(real: string, entries: readonly Entry[]): Listing {
    const children = entries.flatMap(({ name, type }): Child[] => {
      const child = childOf(real, name);
      const { covering, suspects } = this.policy.parts.denials.match(child);
      const isPlain = !(covering.closed ?? covering.deny ?? covering.unreadable ?? suspects);
      const isPassed = type === 'symlink' || (isPlain && type === 'file') || this.policy.rootOf(child);
      return isPassed || !lstatOrNone(child) ? [] : [{ path: child, type, isPlain }];
    });
    return { isGit: false, children };
  }

  #read(real: string, entries: readonly Entry[]): Listing {
    const { denials, grants } = this.policy.parts;
    if (looksLikeGitDirectory((wanted) => entries.some(({ name }) => name === wanted)))
      return { isGit: true, children: [] };
    const given = grants.match(real).covering;
    const isGranted = given.read !== undefined;
    const kindsGiven = Object.keys(given).length;
    const children: Child[] = [];
    let misnamed: Buffer[] | undefined;
    for (const entry of entries) {
      const [child, type] = [childOf(real, entry.name), entry.type];
      const { covering: taken, suspects } = denials.match(child);
      const isPlain =
        isGranted &&
        suspects === undefined &&
        (type === 'file' || type === 'directory') &&
        Object.keys(taken).every((kind) => kind === 'read-only' && denials.match(real).covering[kind]) &&
        Object.keys(grants.match(child).covering).length === kindsGiven &&
        !this.#namesOfPrograms.has(foldForDenial(entry.name));
      const mayBeMisnamed = entry.name.includes('\uFFFD');
      if (!(isPlain && type === 'file') && (!mayBeMisnamed || lstatOrNone(child)))
        children.push({ path: child, type, isPlain });
      if (!mayBeMisnamed || type === 'symlink') continue;
      for (const name of (misnamed ??= misnamedIn(real)).filter((each) => each.toString() === entry.name))
        children.push({ path: child, type, isPlain, bytes: Buffer.concat([Buffer.from(`${real}/`), name]) });
    }
    return { isGit: false, children };
  }
}

function withFiles(real: string, children: readonly Child[]): Child[] {
  const files = (unlessFailing(() => childrenOf(real)) ?? []).filter(({ type }) => type === 'file');
  const plain = files.map(({ name }): Child => ({ path: childOf(real, name), type: 'file', isPlain: true }));
  return [...children, ...plain.filter((file) => !children.some((child) => child.path === file.path))];
}
