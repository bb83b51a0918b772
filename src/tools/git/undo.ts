import path from 'node:path';
import * as z from 'zod';
import { notSupported, permissionDenied, ScopeError } from '../../base/errors.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import { Checkpoint } from '../../journal/checkpoint.ts';
import type { ChangeContext } from '../../journal/transaction.ts';
import { isProtection } from '../../policy/policy.ts';
import { Git } from '../../repo/git.ts';
import { repositoryAt, repositoryToBe } from '../../repo/repository.ts';
import { blobsLeft, commitsLeft, packObjects, restoreObjects, restoreSnapshot, tipsOf } from '../../repo/restore.ts';
import {
  differingKeys,
  differingPaths,
  entriesAt,
  isIncidental,
  noSnapshot,
  pathOfEntry,
  pick,
  rawPath,
  readSnapshot,
  withExtras,
  type Delta,
  type Snapshot,
} from '../../repo/snapshot.ts';
import { gitEnvironment } from '../../repo/start-git.ts';
import type { Environment } from '../../system/environment.ts';
import { lstatOrNone } from '../../system/real-path.ts';

const [strings, byName] = [z.array(z.string()), z.record(z.string(), z.string())];
const snapshotSchema = z.object({
  head: z.string(),
  headId: z.string().optional(),
  refs: byName,
  stash: strings,
  files: byName,
  entries: strings,
  operations: strings.optional(),
});

const attachmentSchema = z.object({
  version: z.literal(2),
  top: z.string(),
  /** The folder at which the command needed the right to execute. */
  cwd: z.string(),
  delta: z.object({ before: snapshotSchema, after: snapshotSchema }),
  extras: z.object({ trees: strings, folders: strings }).optional(),
  /** The objects that only the old side leads to, as a pack in base64. */
  pack: z.string(),
});

/** What the journal keeps of a git command, beside the files. */
export type GitAttachment = z.output<typeof attachmentSchema>;

/** Version 1 has only index entries. `after` is missing if the command was cut short. */
const firstSchema = z.object({
  version: z.literal(1),
  top: z.string(),
  cwd: z.string(),
  head: z.string().optional(),
  paths: strings,
  entries: strings,
  after: strings.optional(),
});

export interface GitUndo {
  notes: string[];
  /** For the undo's own record, so that it can be undone in turn. */
  reverse?: GitAttachment;
  /** Runs after the files are back, with the id of that change if there was one. Gives the id of the whole undo. */
  restore(summary: string, undoId: string | undefined): Promise<string | undefined>;
}

const toRaw = (text: string): string => Buffer.from(text).toString('latin1');

function fromFirstVersion({ paths, entries, after }: z.output<typeof firstSchema>, now: Snapshot): Delta {
  const tagged = (lines: string[]): string[] => lines.map((line) => `H ${toRaw(line)}`);
  const [old, left] = [tagged(entries), after ? tagged(after) : entriesAt(now.entries, new Set(paths.map(toRaw)))];
  const changed = differingPaths(old, left);
  const side = (all: string[]): Snapshot => ({ ...noSnapshot(), entries: entriesAt(all, changed) });
  return { before: side(old), after: side(left) };
}

/** Checks that the git part of a journalled change can be undone. */
export async function prepareGitUndo(
  attachment: unknown,
  context: ChangeContext & { environment: Environment },
  dryRun: boolean,
): Promise<GitUndo> {
  const { guard } = context;
  const recorded = z.union([attachmentSchema, firstSchema]).safeParse(attachment).data;
  if (!recorded) throw notSupported('Another version of scopefs made this change. Undo it with that one.');
  const { top, cwd } = recorded;
  const { extras, pack = '' } = recorded.version === 2 ? recorded : {};
  const repository = repositoryAt(top);
  const isMade = extras?.trees.includes(path.join(top, '.git'));
  if (!repository && !isMade)
    return { notes: ['The repository is gone, so only files are restored.'], restore: async (_, undoId) => undoId };

  const folder = guard.executable(cwd);
  for (const other of extras?.folders ?? []) guard.executable(other);
  const host = gitEnvironment(context.journal.runtime, context, guard.policy);
  const git = await Git.open(repository ?? repositoryToBe(top), host);
  const whole = repository ? await readSnapshot(git, { index: true, stash: true }) : noSnapshot();
  const now = withExtras(whole, extras);
  const delta = recorded.version === 2 ? recorded.delta : fromFirstVersion(recorded, now);
  const { before, after } = delta;
  const paths = new Set([...before.entries, ...after.entries].map(rawPath));
  for (const raw of paths) requireInScope(context, childOf(top, pathOfEntry(`\t${raw}`)));

  const isExtra = (file: string): boolean => extras?.trees.some((tree) => isWithin(file, tree)) ?? false;
  const files = [...Object.keys({ ...before.files, ...after.files }), ...Object.keys(now.files).filter(isExtra)];
  const present: Snapshot = {
    head: after.head && now.head,
    headId: now.headId,
    operations: now.operations,
    refs: pick(now.refs, differingKeys(before.refs, after.refs)),
    stash: before.stash.length + after.stash.length > 0 ? now.stash : [],
    files: pick(now.files, files),
    entries: entriesAt(now.entries, paths),
  };
  if (isMade && Object.keys(now.refs).length + now.entries.length > 0) throw changedSince('The repository');
  requireUnchanged(context, top, delta, present, isExtra);
  if (repository && !isMade) await requireFree(git, delta, now, extras?.folders ?? []);

  const wanted = before.head === after.head ? { ...before, head: present.head } : before;
  let kept = '';
  if (!dryRun && repository && !isMade) {
    await restoreObjects(git, folder, wanted, pack);
    const forward = { before: present, after: wanted };
    const staying = Object.fromEntries(Object.entries(now.refs).filter(([name]) => !(name in present.refs)));
    const tips = tipsOf({ refs: { ...staying, ...wanted.refs }, headId: wanted.headId });
    const ids = [...(await commitsLeft(git, forward)), ...(await blobsLeft(git, forward))];
    kept = (await packObjects(git, ids, tips)) ?? '';
  }
  const reverse: GitAttachment = {
    version: 2,
    top,
    cwd,
    delta: { before: present, after: wanted },
    extras,
    pack: kept,
  };
  const oldHead = recorded.version === 1 && recorded.head !== now.headId ? recorded.head : undefined;
  return {
    notes: oldHead
      ? [`This change has no record of refs. Before it HEAD was ${oldHead.slice(0, 12)}.`]
      : notesOn(wanted, present),
    reverse,
    async restore(summary, undoId) {
      await restoreSnapshot(git, folder, { before: wanted, after: present });
      return (
        undoId ?? Checkpoint.around(context, { summary, copied: [] }, (checkpoint) => checkpoint.record([], reverse))
      );
    },
  };
}

function requireInScope({ guard }: ChangeContext, absolute: string): void {
  const refusal = guard.policy.refusal('write', absolute);
  if (!refusal || isProtection(refusal)) return;
  if (guard.policy.allows('read', absolute)) throw guard.deny('write', absolute, refusal);
  throw permissionDenied(
    'This change touched paths that are no longer in scope. The user can take it back with `scopefs undo`.',
  );
}

function changedSince(subject: string, verb = 'has changed'): ScopeError {
  return new ScopeError('conflict', `${subject} ${verb} since, so nothing was done. Undo the later command first.`);
}

/** All that the command changed must be as it left it. */
function requireUnchanged(
  { guard }: ChangeContext,
  top: string,
  { before, after }: Delta,
  present: Snapshot,
  isExtra: (file: string) => boolean,
): void {
  const ref = differingKeys(after.refs, present.refs).find((name) => !isIncidental(name));
  if (ref) throw changedSince(ref);
  const movedHead = before.head !== after.head || before.headId !== after.headId;
  if (movedHead && (present.head !== after.head || present.headId !== after.headId)) throw changedSince('HEAD');
  if (present.stash.join('\0') !== after.stash.join('\0')) throw changedSince('The list of stashes');
  // These grow with use, even with a change that has been undone.
  const isLog = (file: string): boolean =>
    isExtra(file) && /[/\\](logs|reftable|objects|refs|info|hooks|lfs)([/\\]|$)/.test(file);
  const file = differingKeys(after.files, present.files).find((each) => !isIncidental(each) && !isLog(each));
  if (file) throw changedSince(/config(\.worktree)?$/.test(file) ? 'The config' : "Git's own state");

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
async function requireFree(
  git: Git,
  { before, after }: Delta,
  now: Snapshot,
  leaving: readonly string[],
): Promise<void> {
  const { top, gitDirectory } = git.repository;
  if (lstatOrNone(path.join(gitDirectory, 'index.lock')))
    throw new ScopeError('conflict', 'Another git is at work in this repository, so nothing was done. Try again.');
  const branches = differingKeys(before.refs, after.refs).filter((name) => name.startsWith('refs/heads/'));
  const movesHead = before.head !== after.head || branches.includes(now.head.slice('ref: '.length));
  if (movesHead && now.operations?.some((sign) => !after.operations?.includes(sign)))
    throw changedSince('A merge, rebase or the like', 'has been started');
  if (branches.length === 0) return;
  const listing = await git.text(['for-each-ref', '--format=%(refname) %(worktreepath)', 'refs/heads/']);
  for (const [, name, folder] of listing.matchAll(/^([^ ]+) (.+)$/gm)) {
    const real = path.resolve(folder!);
    const isExpected =
      leaving.includes(real) ||
      (after.head === `ref: ${name}` && now.head === after.head) ||
      (real === top && after.head === now.head);
    if (branches.includes(name!) && !isExpected) throw changedSince(name!, 'has been checked out');
  }
}

const refsNamed = 5;

function notesOn(wanted: Snapshot, present: Snapshot): string[] {
  const refs = differingKeys(wanted.refs, present.refs).filter((name) => name.startsWith('refs/'));
  const parts = [
    ...(wanted.head === present.head ? [] : [`HEAD to ${wanted.head.replace('ref: refs/heads/', '')}`]),
    ...refs
      .slice(0, refsNamed)
      .map((name) =>
        wanted.refs[name] ? `${name} to ${wanted.refs[name].replace(/^(\w{12})\w+$/, '$1')}` : `${name} removed`,
      ),
    ...(refs.length > refsNamed ? [`${refs.length - refsNamed} more refs`] : []),
    ...(wanted.entries.length + present.entries.length > 0 ? ['the index'] : []),
  ];
  return parts.length > 0 ? [`Git's part: ${parts.join(', ')}.`] : [];
}
