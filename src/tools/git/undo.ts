import path from 'node:path';
import * as z from 'zod';
import { notSupported, permissionDenied, ScopeError } from '../../base/errors.ts';
import { lazy } from '../../base/lazy.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import { comparePaths } from '../../base/relative-paths.ts';
import { pathsOf, type PastChange } from '../../journal/history.ts';
import type { ChangeContext } from '../../journal/transaction.ts';
import { isProtection } from '../../policy/policy.ts';
import { Git } from '../../repo/git.ts';
import { encodeName } from '../../repo/index-format.ts';
import { repositoryAt, repositoryToBe } from '../../repo/repository.ts';
import { blobsLeft, commitsLeft, packObjects, restoreObjects, restoreSnapshot, tipsOf } from '../../repo/restore.ts';
import { withNeededBoundary } from '../../repo/shallow.ts';
import {
  difference,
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
  type Extras,
  type Snapshot,
} from '../../repo/snapshot.ts';
import { gitEnvironment } from '../../repo/start-git.ts';
import { heldBy, recordsOnlyIn, stagedIn } from '../../repo/work-tree-objects.ts';
import { savedText } from '../../system/git-files.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { within } from './cut-short.ts';
import { listWorkTrees } from './listings.ts';

const [strings, byName] = [z.array(z.string()), z.record(z.string(), z.string())];
const snapshotSchema = z.object({
  head: z.string(),
  headId: z.string().optional(),
  refs: byName,
  stash: strings,
  files: byName,
  entries: strings,
  operations: strings.optional(),
  resolved: strings.optional(),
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

/** Version 3 is written before git starts, and stays only if the command is cut short. */
const startedSchema = attachmentSchema.pick({ top: true, cwd: true, extras: true }).extend({
  version: z.literal(3),
  reach: z.object({ refs: strings, paths: strings, stash: z.boolean(), switches: z.boolean() }),
  start: snapshotSchema,
});

export type StartedAttachment = z.output<typeof startedSchema>;

const recordedSchema = z.union([attachmentSchema, firstSchema, startedSchema]);
type Recorded = z.output<typeof recordedSchema> &
  Partial<Pick<GitAttachment, 'extras' | 'pack'>> & { change: PastChange };

export interface GitUndo {
  notes: string[];
  /** For the undo's own record, so that it can be undone in turn. It is a list if there are several repositories. */
  reverse?: GitAttachment | GitAttachment[];
  /** Runs after the files are back. */
  restore(): Promise<void>;
  /** Takes back as much as a failed `restore` has done. */
  rollBack(): Promise<void>;
}

type RepositoryUndo = GitUndo & { reverse?: GitAttachment };

function fromFirstVersion({ paths, entries, after }: z.output<typeof firstSchema>, now: Snapshot): Delta {
  const tagged = (lines: string[]): string[] => lines.map((line) => `H ${encodeName(line)}`);
  const [old, left] = [tagged(entries), after ? tagged(after) : entriesAt(now.entries, new Set(paths.map(encodeName)))];
  const changed = differingPaths(old, left);
  const side = (all: string[]): Snapshot => ({ ...noSnapshot(), entries: entriesAt(all, changed) });
  return { before: side(old), after: side(left) };
}

/** All that differs within the command's reach is taken for its work. */
function fromStart({ reach, start }: StartedAttachment, now: Snapshot): Delta {
  const branchOf = ({ head }: Snapshot): string => (head.startsWith('ref: ') ? head : '');
  if (!reach.switches && branchOf(start) !== branchOf(now)) throw changedSince('HEAD');
  return difference(start, within(reach, now));
}

function deltaOf(recorded: Recorded, now: Snapshot): Delta {
  if (recorded.version === 2) return recorded.delta;
  return recorded.version === 1 ? fromFirstVersion(recorded, now) : fromStart(recorded, now);
}

/** Checks that the git parts of some changes, given newest first, can be undone. */
export async function prepareGitUndo(
  changes: readonly PastChange[],
  context: ChangeContext,
  dryRun: boolean,
): Promise<GitUndo> {
  const all = changes.flatMap((change) =>
    [change.attachment ?? []].flat().map((attachment): Recorded => {
      const recorded = recordedSchema.safeParse(attachment).data;
      if (!recorded) throw notSupported('Another version of scopefs made this change. Undo it with that one.');
      return { ...recorded, change };
    }),
  );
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

function makesRepository({ top, extras }: Recorded): boolean {
  return extras?.trees.includes(path.join(top, '.git')) ?? false;
}

/** Git's part is done in the repository as it lies now, so no other of the changes may move, make or remove that. */
function requireSameRepository(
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
  const oldHead = commands.findLast((each) => each.version === 1)?.head;
  return {
    notes:
      oldHead && oldHead !== state.headId
        ? [`This change has no record of refs. Before it HEAD was ${oldHead.slice(0, 12)}.`]
        : notesOn(wanted, present),
    reverse: { version: 2, top, cwd, delta: { before: present, after: wanted }, extras, pack: kept },
    restore: () => restoreSnapshot(git, folder, { before: { ...wanted, resolved }, after: present }),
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

/** A work tree that is to go may hold no staged content but what the command left there. */
async function requireNothingStaged(git: Git, { before, after }: Delta): Promise<void> {
  for (const record of recordsOnlyIn(git, after.files, before.files)) {
    // Every version of the index has its ids as plain bytes.
    const indexes = Object.entries(after.files)
      .filter(([file]) => path.dirname(file) === record && /index(\.\w+)?$/.test(file))
      .map(([, saved]) => Buffer.from(saved.split(' ')[1] ?? '', 'base64'));
    const isNew = (id: string): boolean => !indexes.some((bytes) => bytes.includes(id, 0, 'hex'));
    if ((await stagedIn(git, record)).some(isNew)) throw changedSince('A file in that work tree', 'has been staged');
  }
}

function pathsIn({ before, after }: Delta): string[] {
  return [...before.entries, ...after.entries].map(rawPath);
}

/** Of a whole snapshot, what a command changed. */
function partOf(whole: Snapshot, delta: Delta, isExtra: (file: string) => boolean): Snapshot {
  const { before, after } = delta;
  const files = [...Object.keys({ ...before.files, ...after.files }), ...Object.keys(whole.files).filter(isExtra)];
  return {
    head: after.head && whole.head,
    headId: whole.headId,
    operations: whole.operations,
    refs: pick(whole.refs, differingKeys(before.refs, after.refs)),
    stash: before.stash.length + after.stash.length > 0 ? whole.stash : [],
    files: pick(whole.files, files),
    entries: entriesAt(whole.entries, new Set(pathsIn(delta))),
  };
}

function movesHead({ before, after }: Delta): boolean {
  return before.head !== after.head || before.headId !== after.headId;
}

/** A whole snapshot, with the `present` part of it as it was before a command. */
function rewound(whole: Snapshot, present: Snapshot, delta: Delta): Snapshot {
  const { before, after } = delta;
  const replaced = (part: 'refs' | 'files'): Record<string, string> => ({
    ...pick(
      whole[part],
      Object.keys(whole[part]).filter((key) => present[part][key] === undefined),
    ),
    ...before[part],
  });
  const leaving = new Set(present.entries);
  const { head, headId } = movesHead(delta) ? before : whole;
  const others = whole.operations?.filter((sign) => !after.operations?.includes(sign)) ?? [];
  return {
    head,
    headId,
    operations: [...others, ...(before.operations ?? [])],
    refs: replaced('refs'),
    stash: before.stash.length + after.stash.length > 0 ? before.stash : whole.stash,
    files: replaced('files'),
    entries: [...whole.entries.filter((entry) => !leaving.has(entry)), ...before.entries].toSorted((a, b) =>
      comparePaths(rawPath(a), rawPath(b)),
    ),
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

const isConfig = (file: string): boolean => /config(\.worktree)?$/.test(file);

function changedSince(subject: string, verb = 'has changed', step = 'take this one back with git'): ScopeError {
  return new ScopeError(
    'conflict',
    `${subject} ${verb} since, so nothing was done. If that was a later command of yours, undo it first. Otherwise ${step}.`,
  );
}

/** All that the command changed must be as it left it. */
function requireUnchanged(
  { guard }: ChangeContext,
  top: string,
  { before, after }: Delta,
  present: Snapshot,
  isExtra: (file: string) => boolean,
): void {
  if (present.stash.join('\0') !== after.stash.join('\0')) {
    const dropped = before.stash.filter((entry) => !after.stash.includes(entry));
    const ways = dropped.map((entry) => `\`git stash apply ${entry.split(' ')[0]}\``).join(', ');
    const step = ways ? `ask the user to run ${ways} before the next gc` : undefined;
    throw changedSince('The list of stashes', 'has changed', step);
  }
  const ref = differingKeys(after.refs, present.refs).find((name) => !isIncidental(name));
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
async function requireFree(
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
      (after.head === `ref: ${name}` && now.head === after.head) ||
      (real === top && after.head === now.head);
    if (branches.includes(name!) && !isExpected) throw changedSince(name!, 'has been checked out');
  }
}

const refsNamed = 5;

function notesOn(wanted: Snapshot, present: Snapshot): string[] {
  const parts = partsOf(wanted, present, refsNamed);
  return parts.length > 0 ? [`Git's part: ${parts.join(', ')}.`] : [];
}

/** One question for the files and for git's part. */
function confirmCutShort(
  { confirm }: ChangeContext,
  commands: readonly Recorded[],
  wanted: Snapshot,
  present: Snapshot,
): void {
  const cut = commands.filter(({ version, change }) => version === 3 || !change.after);
  const hasOtherConfig = differingKeys(wanted.files, present.files).some(isConfig);
  const parts = [
    ...(cut.some(({ change }) => pathsOf(change).length > 0) ? ['its files'] : []),
    ...partsOf(wanted, present, Infinity, '(which did not exist then)'),
    ...(hasOtherConfig ? ['the config'] : []),
  ];
  if (cut.length === 0 || parts.length === 0) return;
  const names = cut.map(({ change }) => `\`${change.summary}\``).join(' and ');
  confirm(
    `${names} in ${cut[0]!.top} was cut short, so later work cannot be told from its own. Put back what was there before it? That covers: ${parts.join(', ')}.`,
    'The user can run `scopefs undo ID --yes`.',
  );
}

function partsOf(wanted: Snapshot, present: Snapshot, most: number, absent = 'removed'): string[] {
  const refs = differingKeys(wanted.refs, present.refs).filter((name) => name.startsWith('refs/'));
  return [
    ...(wanted.head === present.head ? [] : [`HEAD to ${wanted.head.replace('ref: refs/heads/', '')}`]),
    ...refs
      .slice(0, most)
      .map((name) =>
        wanted.refs[name] ? `${name} to ${wanted.refs[name].replace(/^(\w{12})\w+$/, '$1')}` : `${name} ${absent}`,
      ),
    ...(refs.length > most ? [`${refs.length - most} more refs`] : []),
    ...(wanted.entries.length + present.entries.length > 0 ? ['the index'] : []),
  ];
}
