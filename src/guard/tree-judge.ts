import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { permissionDenied, type ScopeError } from '../base/errors.ts';
import { below, childOf, isWithin } from '../base/paths.ts';
import { gitDirectoryRule } from '../policy/compile.ts';
import { describeRefusal } from '../policy/denial.ts';
import { isProtection, type EntryType, type Refusal } from '../policy/policy.ts';
import type { Right } from '../policy/rule.ts';
import type { CheckedPath } from './checked-path.ts';
import type { Guard } from './guard.ts';

interface TreeEntry {
  /** Below the tree's top, with `/`. */
  path: string;
  type: EntryType;
  isGitDirectory?: boolean;
}

/** Judges each entry of the trees in one change. Any refusal stops the whole change. */
export class TreeJudge {
  /** Protected paths, as the caller spelled them, that the user must be asked about. */
  readonly questioned = new Map<string, Refusal>();
  /** The real paths that have been judged otherwise than by their own name and content. */
  readonly #excused = new Set<string>();

  constructor(private readonly guard: Guard) {}

  /**
   * The entry needs the right as it would on its own, but the user may allow a change to what makes something run.
   * `source` is the tree that it comes from, whose content decides for an ambiguous name.
   */
  require(right: Right, top: CheckedPath, entry: TreeEntry, source?: CheckedPath): void {
    let refusal = this.#refusal(right, top, entry, source);
    if (refusal?.kind === 'unwritable' && entry.type !== 'symlink') {
      this.questioned.set(childOf(top.path, entry.path), refusal);
      refusal = this.#refusal('read', top, entry, source);
    }
    if (refusal) throw this.#deny(right, top, entry, refusal);
    if (source) this.#excused.add(childOf(top.real, entry.path));
  }

  /** The entry is removed or restored. All built-in protection yields to the user, and so does a whole git directory. */
  requireOrConfirm(top: CheckedPath, entry: TreeEntry): void {
    const refusal = this.#refusal('write', top, entry);
    if (!refusal) return;
    if (!isProtection(refusal) && refusal !== gitDirectoryRule) throw this.#deny('write', top, entry, refusal);
    this.questioned.set(childOf(top.path, entry.path), refusal);
    this.#excused.add(childOf(top.real, entry.path));
  }

  /** The entry has the right, or one of the other methods has judged it. */
  requireJudged(right: Right, top: CheckedPath, entry: TreeEntry): void {
    const real = childOf(top.real, entry.path);
    const isBareFolder = entry.path === '' && entry.type === 'directory' && this.guard.policy.mayCreateFolder(real);
    if (!isBareFolder && !this.#excused.has(real)) this.require(right, top, entry);
  }

  /** The entry moves. A protected one may go with its folder if the same rule protects it there. */
  requireMove(source: CheckedPath, destination: CheckedPath, entry: TreeEntry): void {
    if (this.staysProtected(source, destination, entry)) return;
    if (entry.isGitDirectory || (entry.path !== '' && this.#refusal('write', source, entry) === gitDirectoryRule)) {
      this.#excused.add(childOf(destination.real, entry.path));
      return this.requireOrConfirm(source, entry);
    }
    this.require('write', source, entry);
    this.require('write', destination, entry, source);
  }

  staysProtected(source: CheckedPath, destination: CheckedPath, entry: TreeEntry): boolean {
    const refusal = entry.path === '' ? undefined : this.#refusal('write', source, entry);
    if (!refusal || !isProtection(refusal)) return false;
    const isAlike = (right: Right): boolean =>
      isDeepStrictEqual(this.#refusal(right, source, entry), this.#refusal(right, destination, entry, source));
    if (!isAlike('write') || !isAlike('read')) return false;
    // Moving a `.claude` itself would put its settings in force for another project.
    const anyName = path.join(destination.real, '..', '-', entry.path);
    if (refusal.kind === 'unwritable' && this.guard.policy.refusal('write', anyName, entry.type)?.kind !== 'unwritable')
      return false;
    for (const { real } of [source, destination]) this.#excused.add(childOf(real, entry.path));
    return true;
  }

  #refusal(right: Right, top: CheckedPath, entry: TreeEntry, source?: CheckedPath): Refusal | undefined {
    if (entry.isGitDirectory) return gitDirectoryRule;
    const refusalAt = (folder: string): Refusal | undefined => {
      const contentAt =
        source && ((named: string) => (isWithin(named, folder) ? childOf(source.real, below(named, folder)) : named));
      return this.guard.policy.refusal(right, childOf(folder, entry.path), entry.type, contentAt);
    };
    const [real, spelled] = [refusalAt(top.real), top.path === top.real ? undefined : refusalAt(top.path)];
    return spelled && (!real || (isProtection(real) && !isProtection(spelled))) ? spelled : real;
  }

  #deny(right: Right, top: CheckedPath, entry: TreeEntry, refusal: Refusal): ScopeError {
    const unreadable = this.#refusal('read', top, entry);
    if (entry.path === '' || !unreadable || isProtection(unreadable))
      return this.guard.deny(right, childOf(top.path, entry.path), refusal);
    const reason = describeRefusal(refusal, this.guard.policy);
    return permissionDenied(
      `Nothing was changed: ${this.guard.show(top.path)} holds, or would hold, an entry that is out of reach: ${reason}`,
      { right, path: top.path, reason: refusal.kind },
    );
  }
}

/** Roots stay where they are: rules and watches are anchored to them. */
export function refuseRoot(guard: Guard, target: CheckedPath): void {
  if (!guard.policy.roots.some((root) => isWithin(root.path, target.real) || isWithin(root.spelled, target.real)))
    return;
  const name = guard.show(target.path) === '.' ? path.basename(target.path) : guard.show(target.path);
  throw permissionDenied(
    `${name} is a root, or holds one, and cannot be moved, replaced or deleted. Change what is in it instead.`,
  );
}
