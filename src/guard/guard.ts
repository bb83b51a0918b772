import { LRUCache } from 'lru-cache';
import { homedir } from 'node:os';
import path from 'node:path';
import {
  invalidRequest,
  notSupported,
  systemCode,
  toScopeError,
  unlessFailing,
  type ScopeError,
} from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { gitDirectoryRule } from '../policy/compile.ts';
import { denial } from '../policy/denial.ts';
import { appearanceOf, mayHaveLookAlike } from '../policy/names.ts';
import { isProtection, type EntryType, type Policy, type Refusal } from '../policy/policy.ts';
import type { Right } from '../policy/rule.ts';
import type { Authority } from '../system/authority.ts';
import { openVerified } from '../system/descriptor.ts';
import type { FileHandle } from '../system/file-handle.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import {
  CheckedPath,
  type Executable,
  type Listable,
  type Readable,
  type Replaceable,
  type Writable,
} from './checked-path.ts';
import { isInGitDirectory } from './git-directory.ts';
import { nearestExisting, notFoundError } from './not-found.ts';
import { isSecretFile } from './secret-files.ts';
import { parsePath, showPath } from './spelling.ts';
import { childrenOf, showsFolder, VisibilityFilter, type Memos, type Trust } from './visibility.ts';

const uses = {
  list: { list: true },
  read: { list: true, read: true },
  replace: { replace: true },
  write: { list: true, read: true, replace: true, write: true },
  execute: { list: true, read: true, execute: true },
} as const;

type Use = keyof typeof uses;
type Checked<Of extends Use> = CheckedPath<keyof (typeof uses)[Of] & string>;

interface CheckOptions {
  followLast?: boolean;
  exactName?: boolean;
  /** For a path that only a transaction will change. That asks the user about a file that makes something run. */
  mayAsk?: boolean;
  /** For what is moved or deleted whole. It may be a bare repository, about which the transaction asks too. */
  whole?: boolean;
}

/** Hears of each path that is passed, or refused with a denial. */
export type Report = (absolute: string, denial?: ScopeError) => void;

/** Turns callers' strings into checked paths. A right is needed on both the spelled and the real path. */
export class Guard {
  /** The same guard, reporting to nobody: for paths that the caller did not ask about. */
  readonly silent: Guard;
  readonly #authority: Authority;
  readonly #report: Report | undefined;
  readonly #shared: { home: string; closedFromAbove: Map<string, boolean>; memos: Memos };

  constructor(
    authority: Authority,
    readonly policy: Policy,
    reporting?: { of: Guard; to: Report },
  ) {
    this.#authority = authority;
    this.#report = reporting?.to;
    this.silent = reporting?.of ?? this;
    this.#shared = reporting
      ? reporting.of.#shared
      : { home: homedir(), closedFromAbove: new Map(), memos: new LRUCache({ max: 32 }) };
  }

  reportingTo(report: Report): Guard {
    return new Guard(this.#authority, this.policy, { of: this.silent, to: report });
  }

  /** Tries a check whose failure is no refusal of the call. */
  probe<Result>(check: (guard: Guard) => Result): Result | undefined {
    return unlessFailing(() => check(this.silent));
  }

  readable(typed: string): Readable {
    return this.#check('read', this.locate(typed), 'file');
  }

  /** A file to write. A link is followed, so it stays a link. */
  writable(typed: string, options?: CheckOptions): Writable {
    return this.#check('write', typed, 'file', options);
  }

  /** An entry to move, copy, delete or create. A link at the end is the entry itself, and is not followed. */
  entry<Needed extends Right>(right: Needed, typed: string, options?: CheckOptions): Checked<Needed> {
    return this.#check(right, typed, 'directory', { followLast: false, ...options });
  }

  /** A folder to create, which a grant on its contents allows too. */
  creatable(typed: string): Writable {
    const spelled = this.absolute(typed);
    const real = this.policy.mayCreateFolder(spelled) ? realPath(this.#storedSpelling(spelled)) : undefined;
    const allowed = real !== undefined && this.policy.mayCreateFolder(real) && !this.#isInGitDirectory(real);
    return allowed ? this.#pass('write', spelled, real) : this.#check('write', typed, 'directory', { mayAsk: true });
  }

  executable(typed: string): Executable {
    return this.#check('execute', this.locate(typed), 'directory');
  }

  listable(typed: string): Listable {
    const spelled = this.absolute(this.locate(typed));
    const readable = this.probe((guard) => guard.readable(typed));
    if (readable) return this.#pass('list', readable.path, readable.real);
    const real = this.policy.visibilityOf(spelled) === 'hidden' ? undefined : realPath(spelled);
    const shows = real !== undefined && lstatOrNone(real)?.isDirectory() !== false && showsFolder(this.policy, real);
    return shows && !this.#isInGitDirectory(real) ? this.#pass('list', spelled, real) : this.readable(typed);
  }

  /** A real path that git or the journal names. */
  replaceable(real: string): Replaceable {
    const refusal = this.policy.refusal('write', path.resolve(real), 'directory');
    if (refusal && !isProtection(refusal)) throw this.deny('write', real, refusal);
    if (this.#isInGitDirectory(path.dirname(real))) throw this.deny('write', real, gitDirectoryRule);
    return this.#pass('replace', real, path.resolve(real));
  }

  /** What the client may know of below a folder. `start` is the folder's own path among the entries to be judged. */
  filter(folder: Listable, start = '', trust?: Trust): VisibilityFilter {
    CheckedPath.require('list', folder);
    return new VisibilityFilter(this.#authority, this.policy, this.#shared.memos, folder, start, trust);
  }

  /** Refuses folders, FIFOs, sockets and devices. The caller closes it. */
  open(target: Readable): FileHandle {
    let file: FileHandle;
    try {
      file = openVerified(CheckedPath.require('read', target));
    } catch (error) {
      throw this.toScopeError(error, target);
    }
    // A secret may have been saved under an ambiguous name since the check.
    const kind = file.stats.isFile() && this.policy.contentDecides(target.real);
    const isSecret = kind && kind !== 'env' && isSecretFile(file, kind);
    if (file.stats.isFile() && !isSecret) return file;
    file.close();
    if (isSecret) throw this.deny('read', target.path, { kind: 'unreadable', text: path.basename(target.real) });
    const shown = this.show(target.path);
    throw file.stats.isDirectory()
      ? invalidRequest(`${shown} is a folder. Use list, or name a file in it.`)
      : notSupported(`${shown} is a FIFO, socket or device. Name a regular file.`);
  }

  /** A caller's path made absolute, unchecked. */
  absolute(typed: string): string {
    return parsePath(typed, this.policy.roots, this.#shared.home);
  }

  /** For a path that is meant to exist: it may start with a root's own name, where the first root has no such entry. */
  locate(typed: string): string {
    const [name] = typed.split(/[/\\]/, 1);
    const root =
      name && this.policy.roots.find((each) => path.basename(each.spelled) === name && this.policy.mayReadIn(each));
    if (!root) return typed;
    const entry = this.absolute(name);
    const isTaken = this.policy.visibilityOf(entry) !== 'hidden' && lstatOrNone(entry);
    return isTaken ? typed : root.path + typed.slice(name.length);
  }

  /** The form in which text names a path. */
  show(absolute: string): string {
    return showPath(absolute, this.policy.roots);
  }

  deny(right: Right, absolute: string, refusal: Refusal, subject = this.show(absolute)): ScopeError {
    const error = denial(right, subject, refusal, this.policy);
    this.#report?.(absolute, error);
    return error;
  }

  /** A failed system call on a checked path, in words for the caller. */
  toScopeError(error: unknown, target: CheckedPath): ScopeError {
    // That a file stands where a folder is needed is told only if the client may know of that file.
    const errno = systemCode(error);
    const isMissing =
      errno === 'ENOENT' || (errno === 'ENOTDIR' && !this.policy.allows('read', nearestExisting(target.real)));
    return isMissing ? this.notFound(target) : toScopeError(error, this.show(target.path));
  }

  /** `file_not_found`, with the nearest readable names. */
  notFound(target: CheckedPath): ScopeError {
    return notFoundError(this.policy, target, (real, choose) => this.#namesIn(real, choose));
  }

  #pass<Of extends Use>(use: Of, spelled: string, real: string): Checked<Of> {
    this.#report?.(spelled);
    return new CheckedPath(this.#authority, uses[use] as Record<string, true>, spelled, real);
  }

  #check<Needed extends Right>(
    right: Needed,
    typed: string,
    type: EntryType,
    { followLast = true, exactName = false, mayAsk = false, whole = false }: CheckOptions = {},
  ): Checked<Needed> {
    const asked = this.absolute(typed);
    // Judged before the disk is touched, so a denial tells nothing of what exists.
    const refusalAt = (absolute: string): Refusal | undefined => {
      const refusal = this.policy.refusal(right, absolute, type);
      return mayAsk && refusal?.kind === 'unwritable' ? this.policy.refusal('read', absolute, type) : refusal;
    };
    this.#refuseIf(refusalAt(asked), right, asked);
    const spelled = exactName ? asked : this.#storedSpelling(asked);
    // An entry that is no link goes by its stored name: on Windows, `ENV~1` is `.env`.
    const resolvesLast = followLast || (!exactName && lstatOrNone(spelled)?.isSymbolicLink() === false);
    const real = resolvesLast ? realPath(spelled) : childOf(realPath(path.dirname(spelled)), path.basename(spelled));
    if (spelled !== asked) this.#refuseIf(refusalAt(spelled), right, spelled);

    const refusal = real === spelled ? undefined : refusalAt(real);
    if (refusal) throw this.deny(right, spelled, refusal, `the target of the link ${this.show(spelled)}`);
    const isLink = !followLast && lstatOrNone(real)?.isSymbolicLink();
    if (this.#isInGitDirectory(isLink || whole ? path.dirname(real) : real))
      throw this.deny(right, spelled, gitDirectoryRule);
    return this.#pass(right, spelled, real);
  }

  #isInGitDirectory(real: string): boolean {
    const root = this.policy.rootOf(real);
    if (!root) return isInGitDirectory(real);
    // No client can change what is above its roots, so that is looked at once.
    const known = this.#shared.closedFromAbove;
    if (!known.has(root.path)) known.set(root.path, isInGitDirectory(path.dirname(root.path)));
    return known.get(root.path)! || isInGitDirectory(real, root.path);
  }

  #refuseIf(refusal: Refusal | undefined, right: Right, absolute: string): void {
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
    if (this.policy.visibilityOf(real) === 'hidden' || this.#isInGitDirectory(real)) return [];
    // In a large folder, judging all names would be slow.
    const entries = new Map(unlessFailing(() => childrenOf(real))?.map((entry) => [entry.name, entry]));
    const filter = this.filter(this.silent.#pass('list', real, real), '', 'raw');
    return choose([...entries.keys()]).filter((name) => filter.shows(entries.get(name)!));
  }
}
