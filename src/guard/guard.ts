import { homedir } from 'node:os';
import path from 'node:path';
import { systemCode, toScopeError, type ScopeError } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { gitDirectoryRule } from '../policy/compile.ts';
import { denial } from '../policy/denial.ts';
import { appearanceOf, mayHaveLookAlike } from '../policy/names.ts';
import { isProtection, type EntryType, type Policy, type Refusal } from '../policy/policy.ts';
import type { Right, Root } from '../policy/rule.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import { isInGitDirectory } from './git-directory.ts';
import { notFoundError } from './not-found.ts';
import { parsePath, showPath } from './spelling.ts';
import { leadsToReadable, visibleNames } from './visible-entries.ts';

declare const rights: unique symbol;

/** A path that the guard has passed. Only this file can make one, and file operations take nothing else. */
interface Checked<Rights extends string> {
  /** Absolute, as the caller spelled it. Replies name this one. */
  readonly path: string;
  /** With links resolved. The disk is reached by this one, through a verified descriptor. */
  readonly real: string;
  readonly [rights]: Record<Rights, true>;
}

/** Readable, or a folder on the way to something that is. Its entries must still be judged one by one. */
export type Listable = Checked<'list'>;
export type Readable = Checked<'list' | 'read'>;
export type Writable = Checked<'list' | 'read' | 'write'>;
/** A folder in which git may change the repository. */
export type Executable = Checked<'list' | 'read' | 'execute'>;

interface Location {
  path: string;
  real: string;
}

/** CoalescedTask callers' strings into checked paths. A right is needed on both the spelled and the real path. */
export class Guard {
  readonly #home = homedir();
  readonly #closedFromAbove = new Map<Root, boolean>();

  constructor(readonly policy: Policy) {}

  readable(typed: string): Readable {
    return this.#check('read', typed, 'file') as Readable;
  }

  /** A file to write. A link is followed, so it stays a link. */
  writable(typed: string): Writable {
    return this.#check('write', typed, 'file') as Writable;
  }

  /** An entry to move, copy, delete or create. A link at the end is the entry itself, and is not followed. */
  entry(right: 'read', typed: string): Readable;
  entry(right: 'write', typed: string, options?: { exactName: boolean }): Writable;
  entry(right: Right, typed: string, options?: { exactName: boolean }): Readable {
    return this.#check(right, typed, 'directory', { followLast: false, ...options }) as Writable;
  }

  /** A folder to create, which a grant on its contents allows too. */
  creatable(typed: string): Writable {
    const spelled = this.absolute(typed);
    const real = this.policy.mayCreateFolder(spelled) ? realPath(this.#storedSpelling(spelled)) : undefined;
    const allowed = real !== undefined && this.policy.mayCreateFolder(real) && !this.#isInGitDirectory(real);
    return (allowed ? { path: spelled, real } : this.#check('write', typed, 'directory')) as Writable;
  }

  executable(typed: string): Executable {
    return this.#check('execute', typed, 'directory') as Executable;
  }

  listable(typed: string): Listable {
    try {
      return this.readable(typed);
    } catch (error) {
      const spelled = this.absolute(typed);
      if (this.policy.visibilityOf(spelled) === 'hidden') throw error;
      const real = realPath(spelled);
      const visibility = this.policy.visibilityOf(real);
      const shows =
        visibility === 'open'
          ? lstatOrNone(real)?.isDirectory() !== false
          : visibility === 'ancestor' && leadsToReadable(this.policy, real);
      if (!shows || this.#isInGitDirectory(real)) throw error;
      return { path: spelled, real } as Listable;
    }
  }

  /**
   * A real path found by a walk that skips git directories, such as the catalog's. It is judged by name alone,
   * which is enough: opening it fails if a link has taken the place of any part.
   */
  nominated(real: string): Readable | undefined {
    return this.policy.allows('read', real) ? ({ path: real, real } as Readable) : undefined;
  }

  /** A real path from the journal. Built-in protection is left for the caller to confirm. */
  recorded(real: string): Writable {
    const refusal = this.policy.refusal('write', real, 'directory');
    if (refusal && !isProtection(refusal)) throw this.deny('write', real, refusal);
    if (this.#isInGitDirectory(path.dirname(real))) throw this.deny('write', real, gitDirectoryRule);
    return { path: real, real } as Writable;
  }

  /** A caller's path made absolute, unchecked. */
  absolute(typed: string): string {
    return parsePath(typed, this.policy.roots, this.#home);
  }

  /** The form in which text names a path. */
  show(absolute: string): string {
    return showPath(absolute, this.policy.roots);
  }

  deny(right: Right, absolute: string, refusal: Refusal): ScopeError {
    return denial(right, this.show(absolute), refusal, this.policy);
  }

  /** A failed system call on a checked path, in words for the caller. */
  toScopeError(error: unknown, target: Listable): ScopeError {
    return systemCode(error) === 'ENOENT' ? this.notFound(target) : toScopeError(error, this.show(target.path));
  }

  /** `file_not_found`, with the nearest readable names. */
  notFound(target: Listable): ScopeError {
    return notFoundError(this.policy, target, (real, choose) => this.#namesIn(real, choose));
  }

  #check(right: Right, typed: string, type: EntryType, { followLast = true, exactName = false } = {}): Location {
    const asked = this.absolute(typed);
    // Judged before the disk is touched, so a denial tells nothing of what exists.
    this.#require(right, asked, type);
    const spelled = exactName ? asked : this.#storedSpelling(asked);
    // An entry that is no link goes by its stored name: on Windows, `ENV~1` is `.env`.
    const resolvesLast = followLast || (!exactName && lstatOrNone(spelled)?.isSymbolicLink() === false);
    const real = resolvesLast ? realPath(spelled) : childOf(realPath(path.dirname(spelled)), path.basename(spelled));
    if (spelled !== asked) this.#require(right, spelled, type);

    const refusal = real === spelled ? undefined : this.policy.refusal(right, real, type);
    if (refusal) throw denial(right, `the target of the link ${this.show(spelled)}`, refusal, this.policy);
    const isLink = !followLast && lstatOrNone(real)?.isSymbolicLink();
    if (this.#isInGitDirectory(isLink ? path.dirname(real) : real)) throw this.deny(right, spelled, gitDirectoryRule);
    return { path: spelled, real };
  }

  #isInGitDirectory(real: string): boolean {
    const root = this.policy.rootOf(real);
    if (!root) return isInGitDirectory(real);
    // No client can change what is above its roots, so that is looked at once.
    if (!this.#closedFromAbove.has(root)) this.#closedFromAbove.set(root, isInGitDirectory(path.dirname(root.path)));
    return this.#closedFromAbove.get(root)! || isInGitDirectory(real, root.path);
  }

  #require(right: Right, absolute: string, type: EntryType): void {
    const refusal = this.policy.refusal(right, absolute, type);
    if (refusal) throw this.deny(right, absolute, refusal);
  }

  /** The exact name if it exists, else the one visible name that looks the same, component by component. */
  #storedSpelling(asked: string): string {
    if (!mayHaveLookAlike(asked) || !this.policy.rootOf(path.dirname(asked)) || lstatOrNone(asked)) return asked;
    const parent = this.#storedSpelling(path.dirname(asked));
    const name = path.basename(asked);
    if (!mayHaveLookAlike(name) || lstatOrNone(childOf(parent, name))) return childOf(parent, name);
    const appearance = appearanceOf(name);
    const alike = this.#namesIn(realPath(parent), (names) =>
      names.filter((stored) => mayHaveLookAlike(stored) && appearanceOf(stored) === appearance),
    );
    return childOf(parent, alike.length === 1 ? alike[0]! : name);
  }

  #namesIn(real: string, choose: (names: string[]) => string[]): string[] {
    try {
      if (this.policy.visibilityOf(real) === 'hidden' || this.#isInGitDirectory(real)) return [];
      return visibleNames(this.policy, real, choose);
    } catch {
      return [];
    }
  }
}
