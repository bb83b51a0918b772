import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { permissionDenied, type Confirm, type ScopeError } from '../base/errors.ts';
import { childOf, isWithin } from '../base/paths.ts';
import { gitDirectoryRule } from '../policy/compile.ts';
import { describeRefusal } from '../policy/denial.ts';
import { isProtection, type EntryType, type Refusal } from '../policy/policy.ts';
import type { Right } from '../policy/rule.ts';
import type { CheckedPath, Writable } from './checked-path.ts';
import type { Guard } from './guard.ts';

interface TreeEntry {
  /** Below the tree's top, with `/`. */
  path: string;
  type: EntryType;
  isGitDirectory?: boolean;
}

/** Judges each entry of the trees in one change. Any refusal stops the whole change. */
export class TreeJudge {
  #metProtection = false;
  /** The real paths that are protected, and may be changed all the same. */
  readonly #excused = new Set<string>();

  constructor(private readonly guard: Guard) {}

  /** The entry needs the right as it would on its own. */
  require(right: Right, top: CheckedPath, entry: TreeEntry): void {
    const refusal = this.#refusal(right, top, entry);
    if (refusal) throw this.#deny(right, top, entry, refusal);
  }

  /** The entry is removed or restored. Built-in protection yields to `confirmProtected`. */
  requireOrConfirm(top: CheckedPath, entry: TreeEntry): void {
    const refusal = this.#refusal('write', top, entry);
    if (refusal && !isProtection(refusal)) throw this.#deny('write', top, entry, refusal);
    if (!refusal) return;
    this.#metProtection = true;
    this.#excused.add(childOf(top.real, entry.path));
  }

  /** The entry has the right, or one of the other methods has excused it. */
  requireJudged(right: Right, top: CheckedPath, entry: TreeEntry): void {
    const real = childOf(top.real, entry.path);
    const isBareFolder = entry.path === '' && entry.type === 'directory' && this.guard.policy.mayCreateFolder(real);
    if (!isBareFolder && !this.#excused.has(real)) this.require(right, top, entry);
  }

  /** The entry moves. A protected one may go with its folder if the same rule protects it there. */
  requireMove(source: CheckedPath, destination: CheckedPath, entry: TreeEntry): void {
    if (this.staysProtected(source, destination, entry)) return;
    this.require('write', source, entry);
    this.require('write', destination, entry);
  }

  staysProtected(source: CheckedPath, destination: CheckedPath, entry: TreeEntry): boolean {
    const refusal = entry.path === '' ? undefined : this.#refusal('write', source, entry);
    const stays =
      refusal && isProtection(refusal) && isDeepStrictEqual(refusal, this.#refusal('write', destination, entry));
    if (stays) for (const { real } of [source, destination]) this.#excused.add(childOf(real, entry.path));
    return stays === true;
  }

  confirmProtected(action: string, confirm: Confirm): void {
    if (!this.#metProtection) return;
    confirm(
      `This change (${action}) includes files under built-in protection, such as secrets or a host's settings. Go ahead?`,
      'The user can allow it with --unprotect GLOB, or with "unprotect" in the permissions file.',
    );
  }

  #refusal(right: Right, top: CheckedPath, entry: TreeEntry): Refusal | undefined {
    if (entry.isGitDirectory) return gitDirectoryRule;
    const refusalAt = (folder: string): Refusal | undefined =>
      this.guard.policy.refusal(right, childOf(folder, entry.path), entry.type);
    const [real, spelled] = [refusalAt(top.real), top.path === top.real ? undefined : refusalAt(top.path)];
    return spelled && (!real || (isProtection(real) && !isProtection(spelled))) ? spelled : real;
  }

  #deny(right: Right, top: CheckedPath, entry: TreeEntry, refusal: Refusal): ScopeError {
    const mayName = entry.path === '' || !this.#refusal('read', top, entry);
    if (mayName) return this.guard.deny(right, childOf(top.path, entry.path), refusal);
    const reason = describeRefusal(refusal, this.guard.policy);
    return permissionDenied(
      `Nothing was changed: ${this.guard.show(top.path)} holds, or would hold, an entry that is out of reach: ${reason}`,
      { right, path: top.path, reason: refusal.kind },
    );
  }
}

/** Roots stay where they are: rules and watches are anchored to them. */
export function refuseRoot(guard: Guard, target: Writable): void {
  if (!guard.policy.roots.some((root) => isWithin(root.path, target.real) || isWithin(root.spelled, target.real)))
    return;
  const name = guard.show(target.path) === '.' ? path.basename(target.path) : guard.show(target.path);
  throw permissionDenied(
    `${name} is a root, or holds one, and cannot be moved, replaced or deleted. Change what is in it instead.`,
  );
}
