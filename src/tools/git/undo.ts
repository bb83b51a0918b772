import { lazy } from '../../base/lazy.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import { makingRepositories } from '../../journal/git-work.ts';
import type { PastChange } from '../../journal/history.ts';
import type { ChangeContext } from '../../journal/transaction.ts';
import { applyModes, reversedModes } from '../../repo/folder-modes.ts';
import { Git } from '../../repo/git.ts';
import { applyMarks, reversedMarks } from '../../repo/marks.ts';
import { repositoryAt, repositoryToBe } from '../../repo/repository.ts';
import { blobsLeft, commitsLeft, packObjects, restoreObjects, restoreSnapshot, tipsOf } from '../../repo/restore.ts';
import { withNeededBoundary } from '../../repo/shallow.ts';
import {
  difference,
  entriesAt,
  noSnapshot,
  pathOfEntry,
  readSnapshot,
  withExtras,
  type Extras,
  type Snapshot,
} from '../../repo/snapshot.ts';
import { gitEnvironment } from '../../repo/start-git.ts';
import { heldBy, recordsOnlyIn } from '../../repo/work-tree-objects.ts';
import { listWorkTrees } from './listings.ts';
import { type GitAttachment, type Recorded, recordedIn, makesRepository } from './undo/attachment.ts';
import {
  requireSameRepository,
  requireNothingStaged,
  requireInScope,
  requireUnchanged,
  requireFree,
} from './undo/obstacles.ts';
import { deltaOf, pathsIn, partOf, rewound, changedSince } from './undo/rewind.ts';
import { notesOn, notesOnHooks, confirmCutShort } from './undo/summary.ts';

export interface GitUndo {
  notes: string[];
  /** For the undo's own record, so that it can be undone in turn. It is a list if there are several repositories. */
  reverse?: GitAttachment | GitAttachment[];
  /** Git makes and prunes the parents of the files that a client may write, so its undo may make them too. */
  mayMake?: (folder: string) => boolean;
  /** Runs after the files are back. */
  restore(): Promise<void>;
  /** Takes back as much as a failed `restore` has done. */
  rollBack(): Promise<void>;
}

type RepositoryUndo = GitUndo & { reverse?: GitAttachment };

/** Checks that the git parts of some changes, given newest first, can be undone. */
export async function prepareGitUndo(
  changes: readonly PastChange[],
  context: ChangeContext,
  dryRun: boolean,
): Promise<GitUndo> {
  const all = recordedIn(changes);
  const parts: RepositoryUndo[] = [];
  for (const top of new Set(all.map((each) => each.top))) {
    const own = all.filter((each) => each.top === top);
    requireSameRepository(own, all, changes);
    parts.push(await prepareRepository(own, context, dryRun));
  }
  const reverse = parts.flatMap((part) => part.reverse ?? []);
  const begun: RepositoryUndo[] = [];
  return {
    notes: parts.flatMap((part) => part.notes),
    reverse: reverse.length > 1 ? reverse : reverse[0],
    mayMake: (folder) => reverse.some(({ top }) => folder !== top && isWithin(folder, top)),
    async restore() {
      for (const part of parts) {
        begun.unshift(part);
        await part.restore();
      }
    },
    async rollBack() {
      for (const part of begun) await part.rollBack();
    },
  };
}

/** The commands of one repository are taken back in memory, so that git has only their net effect to undo. */
async function prepareRepository(
  commands: readonly Recorded[],
  context: ChangeContext,
  dryRun: boolean,
): Promise<RepositoryUndo> {
  const { guard } = context;
  const { top, cwd } = commands[0]!;
  const repository = repositoryAt(top);
  const isMade = makesRepository(commands.at(-1)!);
  if (!repository && !(isMade && commands.length === 1)) {
    if (!dryRun) confirmCutShort(context, commands, noSnapshot(), noSnapshot());
    return { notes: ['The repository is gone, so only files are restored.'], async restore() {}, async rollBack() {} };
  }

  const extrasOf = (kind: keyof Extras): string[] => [
    ...new Set(commands.flatMap((each) => each.extras?.[kind] ?? [])),
  ];
  const extras = { trees: extrasOf('trees'), folders: extrasOf('folders') };
  const folder = guard.executable(cwd);
  for (const other of new Set([...commands.map((each) => each.cwd), ...extras.folders])) guard.executable(other);
  const git = await Git.open(
    repository ?? repositoryToBe(top),
    gitEnvironment(context.journal.runtime, context, guard.policy),
  );
  const read = async (): Promise<Snapshot> =>
    withExtras(
      repositoryAt(top) && repository ? await readSnapshot(git, { index: true, stash: true }) : noSnapshot(),
      extras,
    );
  const whole = await read();
  const deltas = commands.map((each) => (each.version === 3 ? undefined : deltaOf(each, whole)));
  const paths = new Set(commands.flatMap((each, at) => (each.version === 3 ? each.reach.paths : pathsIn(deltas[at]!))));
  for (const raw of paths) requireInScope(context, childOf(top, pathOfEntry(`\t${raw}`)));

  const now = isMade ? whole : { ...whole, entries: entriesAt(whole.entries, paths) };
  const checkouts = lazy(() => git.text(['for-each-ref', '--format=%(refname) %(worktreepath)', 'refs/heads/']));
  let state = now;
  for (const [index, command] of commands.entries()) {
    const delta = deltas[index] ?? deltaOf(command, state);
    const isExtra = (file: string): boolean => command.extras?.trees.some((tree) => isWithin(file, tree)) ?? false;
    const present = partOf(state, delta, isExtra);
    if (makesRepository(command) && Object.keys(state.refs).length + state.entries.length > 0)
      throw changedSince('The repository');
    requireUnchanged(context, top, delta, present, isExtra);
    if (!makesRepository(command)) await requireFree(git, delta, state, command.extras?.folders ?? [], checkouts);
    if (command.version === 2) await requireNothingStaged(git, delta);
    state = rewound(state, present, delta);
  }
  // A git directory that comes or goes as a whole is only files.
  const comparable = (snapshot: Snapshot): Snapshot => (isMade ? { ...noSnapshot(), files: snapshot.files } : snapshot);
  const { before: wanted, after: present } = difference(comparable(state), comparable(now));

  if (!dryRun) confirmCutShort(context, commands, wanted, present);

  let kept = '';
  if (!dryRun && !isMade) {
    for (const { pack } of commands.slice(0, -1)) if (pack) await restoreObjects(git, folder, noSnapshot(), pack);
    await restoreObjects(git, folder, wanted, commands.at(-1)!.pack ?? '');
    wanted.files = await withNeededBoundary(git, { before: wanted, after: present }, () => lastingCommits(git, state));
    const forward = { before: present, after: wanted };
    const ids = [
      ...(await commitsLeft(git, forward)),
      ...(await blobsLeft(git, forward)),
      ...(await heldBy(git, recordsOnlyIn(git, present.files, wanted.files))),
    ];
    kept = (await packObjects(git, ids, tipsOf(state))) ?? '';
  }
  const resolved = isMade ? undefined : deltas.findLast((delta) => delta?.before.resolved)?.before.resolved;
  const modes = reversedModes(commands.map((each) => each.modes ?? {}));
  const marks = reversedMarks(commands.map((each) => each.marks ?? {}));
  const oldHead = commands.findLast((each) => each.version === 1)?.head;
  return {
    notes:
      oldHead && oldHead !== state.headId
        ? [`This change has no record of refs. Before it HEAD was ${oldHead.slice(0, 12)}.`]
        : [...notesOn(wanted, present), ...notesOnHooks(commands)],
    reverse: { version: 2, top, cwd, delta: { before: present, after: wanted }, extras, pack: kept, modes, marks },
    async restore() {
      const made = extras.trees.filter((tree) => Object.keys(wanted.files).some((file) => isWithin(file, tree)));
      await makingRepositories(context, made, () =>
        restoreSnapshot(git, folder, { before: { ...wanted, resolved }, after: present }),
      );
      applyMarks(marks);
      applyModes(modes);
    },
    async rollBack() {
      const reached = comparable(await read());
      const mine = partOf(reached, { before: wanted, after: present }, () => false);
      await restoreSnapshot(git, folder, difference(present, { ...mine, head: reached.head }));
    },
  };
}

/** What the refs of a snapshot, their reflogs and the work trees will hold once it is restored. */
async function lastingCommits(git: Git, snapshot: Snapshot): Promise<string[]> {
  const logs = await git.text(['log', '--walk-reflogs', '--all', '--no-show-signature', '--format=%H %gD']);
  const logged = [...logs.matchAll(/^(\w+) (.*)@\{/gm)]
    .filter(([, , name]) => !name!.startsWith('refs/') || name! in snapshot.refs)
    .map(([, id]) => id!);
  return [...tipsOf(snapshot), ...logged, ...(await listWorkTrees(git)).flatMap(({ head }) => head ?? [])];
}
