// What keeps a git command from being undone.
import path from 'node:path';
import { notSupported, permissionDenied, ScopeError } from '../../../base/errors.ts';
import { childOf, isWithin } from '../../../base/paths.ts';
import { pathsOf, type PastChange } from '../../../journal/history.ts';
import type { ChangeContext } from '../../../journal/transaction.ts';
import { isProtection } from '../../../policy/policy.ts';
import type { Git } from '../../../repo/git.ts';
import {
  differingKeys,
  differingPaths,
  isIncidental,
  pathOfEntry,
  type Delta,
  type Snapshot,
} from '../../../repo/snapshot.ts';
import { recordsOnlyIn, stagedIn } from '../../../repo/work-tree-objects.ts';
import { savedText } from '../../../system/git-files.ts';
import { lstatOrNone } from '../../../system/real-path.ts';
import { type Recorded, makesRepository } from './attachment.ts';
import { movesHead, isConfig, changedSince } from './rewind.ts';

/** Git's part is done in the repository as it lies now, so no other of the changes may move, make or remove that. */
export function requireSameRepository(
  own: readonly Recorded[],
  all: readonly Recorded[],
  changes: readonly PastChange[],
): void {
  const { top, change: newest } = own[0]!;
  const isOwn = (change: PastChange): boolean => own.some((each) => each.change === change);
  const obstacle =
    changes.find(
      (change) => !isOwn(change) && pathsOf(change).some((real) => isWithin(path.join(top, '.git'), real)),
    ) ??
    all.find((other) => !isOwn(other.change) && other.extras?.folders.includes(top))?.change ??
    own.slice(0, -1).find(makesRepository)?.change;
  if (!obstacle) return;
  const at = changes.indexOf(obstacle);
  const first = changes[at > changes.indexOf(newest) ? at - 1 : at]!;
  throw notSupported(
    `The change ${obstacle.id} made, moved or removed the folder of a repository that other changes used, so they cannot be taken back in one call. Undo since ${first.id} first, and then repeat this call.`,
  );
}

/** A work tree that is to go may hold no staged content but what the command left there. */
export async function requireNothingStaged(git: Git, { before, after }: Delta): Promise<void> {
  for (const record of recordsOnlyIn(git, after.files, before.files)) {
    // Every version of the index has its ids as plain bytes.
    const indexes = Object.entries(after.files)
      .filter(([file]) => path.dirname(file) === record && /index(\.\w+)?$/.test(file))
      .map(([, saved]) => Buffer.from(saved.split(' ')[1] ?? '', 'base64'));
    const isNew = (id: string): boolean => !indexes.some((bytes) => bytes.includes(id, 0, 'hex'));
    if ((await stagedIn(git, record)).some(isNew)) throw changedSince('A file in that work tree', 'has been staged');
  }
}

export function requireInScope({ guard }: ChangeContext, absolute: string): void {
  const refusal = guard.policy.refusal('write', absolute);
  if (!refusal || isProtection(refusal)) return;
  if (guard.policy.allows('read', absolute)) throw guard.deny('write', absolute, refusal);
  throw permissionDenied(
    'This change touched paths that are no longer in scope. The user can take it back with `scopefs undo`.',
  );
}

/** All that the command changed must be as it left it. */
export function requireUnchanged(
  { guard }: ChangeContext,
  top: string,
  { before, after }: Delta,
  present: Snapshot,
  isExtra: (file: string) => boolean,
): void {
  if (after.stash.some((entry) => !before.stash.includes(entry) && !present.stash.includes(entry)))
    throw changedSince('Its stash', 'has been dropped');
  const isListed = (name: string): boolean => name === 'refs/stash' && before.stash.length + after.stash.length > 0;
  const ref = differingKeys(after.refs, present.refs).find((name) => !isIncidental(name) && !isListed(name));
  if (ref) throw changedSince(ref);
  if (movesHead({ before, after }) && (present.head !== after.head || present.headId !== after.headId))
    throw changedSince('HEAD');
  // These grow with use, even with a change that has been undone.
  const isLog = (file: string): boolean =>
    isExtra(file) && /[/\\](logs|reftable|objects|refs|info|hooks|lfs)([/\\]|$)/.test(file);
  const file = differingKeys(after.files, present.files).find((each) => !isIncidental(each) && !isLog(each));
  if (file) throw changedSince(isConfig(file) ? 'The config' : "Git's own state");

  const untagged = ({ entries }: Snapshot): string[] => entries.map((entry) => entry.slice(2));
  const toChange = differingPaths(untagged(present), untagged(before));
  const restaged = [...differingPaths(untagged(present), untagged(after))].find((each) => toChange.has(each));
  if (restaged === undefined) return;
  const absolute = childOf(top, pathOfEntry(`\t${restaged}`));
  throw changedSince(
    guard.policy.allows('read', absolute) ? guard.show(absolute) : 'A path',
    'has been staged or unstaged',
  );
}

/** No later work may rest on a ref that is to move, and git must be able to take its locks. */
export async function requireFree(
  git: Git,
  { before, after }: Delta,
  now: Snapshot,
  leaving: readonly string[],
  checkouts: () => Promise<string>,
): Promise<void> {
  const { top, gitDirectory } = git.repository;
  if (lstatOrNone(path.join(gitDirectory, 'index.lock')))
    throw new ScopeError('conflict', 'Another git is at work in this repository, so nothing was done. Try again.');
  const branches = differingKeys(before.refs, after.refs).filter((name) => name.startsWith('refs/heads/'));
  const isHeadMoved = before.head !== after.head || branches.includes(now.head.slice('ref: '.length));
  if (isHeadMoved && now.operations?.some((sign) => !after.operations?.includes(sign)))
    throw changedSince('A merge, rebase or the like', 'has been started');
  if (branches.length === 0) return;
  const origin = `refs/heads/${savedText(now.files[path.join(gitDirectory, 'BISECT_START')] ?? '').trim()}`;
  if (branches.includes(origin) && !before.refs[origin])
    throw changedSince(`A bisection from ${origin}`, 'has been started', 'end it with `bisect reset`');
  const listed = Array.from((await checkouts()).matchAll(/^([^ ]+) (.+)$/gm), ([, name, at]) => [
    name,
    path.resolve(at!),
  ]);
  // This work tree's own branch is the one that the later commands leave it on, once they are taken back.
  for (const [name, real] of [...listed.filter(([, at]) => at !== top), [now.head.slice('ref: '.length), top]]) {
    const isExpected =
      leaving.includes(real!) ||
      (real !== top && Object.values(after.files).some((saved) => savedText(saved) === `ref: ${name}\n`)) ||
      (after.head === `ref: ${name}` && now.head === after.head) ||
      (real === top && after.head === now.head);
    if (branches.includes(name!) && !isExpected) throw changedSince(name!, 'has been checked out');
  }
}
