import { basename, dirname } from 'node:path';
import { ScopeError, toScopeError, unlessFailing, type Confirm } from '../../base/errors.ts';
import { lazy } from '../../base/lazy.ts';
import { limits } from '../../base/limits.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import { parentOf } from '../../base/relative-paths.ts';
import { andMore, cutToBytes, formatBytes } from '../../base/text.ts';
import type { Snapshot } from '../../catalog/snapshot.ts';
import type { Guard } from '../../guard/guard.ts';
import { longestName } from '../../guard/spelling.ts';
import { Checkpoint, withBelow, type FileChange, type Original } from '../../journal/checkpoint.ts';
import { changedMeanwhile, lacksXattrs, sizeOf, type LiveEntry } from '../../journal/entry.ts';
import type { ChangeContext } from '../../journal/transaction.ts';
import { readBlobs } from '../../repo/blobs.ts';
import { Git } from '../../repo/git.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { clockLagMs, isTouched } from '../../system/touched.ts';
import { readXattrs } from '../../system/xattrs.ts';
import { unseenIn, type Baseline, type Seen } from './baseline.ts';
import type { BlobStore } from './blob-store.ts';
import { markCopies } from './ignored-copies.ts';
import { attribute } from './others-work.ts';
import { changesSince, hasMoveInto, removedFromRuns, sharedWithRuns, waitForChangesIn } from './overlaps.ts';
import { closedFilesIn, hasChanged, mayBeNamed, type ClosedFile } from './unconfined.ts';

export interface Changed {
  changed: { path: string; action: 'created' | 'modified' | 'deleted' }[];
  undo_id?: string;
  notes: string[];
}

interface Plan {
  summary: string;
  baselines: ReadonlyMap<string, Baseline>;
  host: GitEnvironment;
  isConfined: boolean;
}

/** One root, as it was before the run. */
interface Before {
  root: string;
  baseline: Baseline;
  snapshot: Snapshot;
}

/** Another program may write a file while it is being read. */
const [attempts, attemptsAfter] = [3, 10];

/** Runs a program inside a checkpoint of the writable files that git does not ignore. */
export async function undoably<Result>(
  context: ChangeContext,
  { summary, baselines, host, isConfined }: Plan,
  /** Is told the paths that cannot be copied, since their names are not UTF-8. */
  run: (misnamed: readonly string[]) => Promise<Result>,
): Promise<Changed & { result: Result }> {
  const restless = new Set<string>();
  for (let attempt = 1; ; attempt++) {
    const lookedMs = Date.now();
    const roots: Before[] = [];
    for (const [root, baseline] of baselines)
      roots.push({ root, baseline, snapshot: await baseline.update(host, isConfined) });
    const misnamed = roots
      .flatMap(({ root, snapshot }) => snapshot.unreadable.map((relative) => childOf(root, relative)))
      .filter((real) => real.includes('\uFFFD') && context.guard.policy.allows('write', real, 'directory'));
    if (!isConfined && attempt === 1 && misnamed.length > 0) confirmMisnamed(context, summary, misnamed);
    const [copied, uncovered] = [new Map<string, Seen>(), new Set<string>()];
    for (const { root, baseline } of roots) {
      baseline.seen.forEach((seen, relative) => {
        if (seen.type === 'directory' || seen.blob?.store.has(seen.blob.id)) return;
        const real = childOf(root, relative);
        // A file that another program keeps writing cannot be copied whole.
        if (attempt === attempts && Number.isNaN(seen.stamp)) restless.add(real);
        if (seen.isClosed || restless.has(real)) uncovered.add(real);
        else if (context.guard.policy.allows('write', real, seen.type)) copied.set(real, seen);
      });
    }
    const closedFiles = isConfined ? [] : await closedFilesIn(roots, context.guard.policy);
    const stores = isConfined ? [] : roots.flatMap(({ baseline }) => baseline.stores());
    const states = new Map<BlobStore, string | undefined>();
    for (const store of stores) states.set(store, await store.state(host));
    let hasStarted = false;
    const confirm: Confirm = () => confirmLoss(context, summary, copied);
    try {
      // It takes no locks: a long run must hold up no other client.
      return await Checkpoint.around(
        { ...context, confirm },
        { summary, copied: [...copied.keys()], locks: [], notesStart: true, mindsXattrs: true },
        async (checkpoint) => {
          const startedMs = Date.now();
          // What came into view after the look is in no copy: a move keeps one only once the checkpoint is there.
          if (attempt < attempts && checkpoint.isUndoable && hasMoveInto(context.journal, baselines.keys(), lookedMs)) {
            await checkpoint.record([]);
            throw changedMeanwhile();
          }
          hasStarted = true;
          const [outcome] = await Promise.allSettled([run(misnamed)]);
          // A program that was cancelled may have changed files all the same.
          const steady = { ...host, signal: undefined };
          const changed = await record(context, checkpoint, {
            roots,
            copied,
            uncovered,
            host: steady,
            startedMs,
            remoded: new Set(),
            isConfined,
            damaged: closedFiles.filter(hasChanged),
            states,
          });
          if (outcome.status === 'rejected') throw outcome.reason;
          return { ...changed, result: outcome.value };
        },
      );
    } catch (error) {
      if (hasStarted || attempt === attempts || !isConflict(error)) throw error;
    }
  }
}

interface Run {
  roots: readonly Before[];
  copied: ReadonlyMap<string, Seen>;
  /** Real paths whose old content is not to be had. */
  uncovered: Set<string>;
  host: GitEnvironment;
  startedMs: number;
  /** The folders that have been given another mode, or have lost attributes. */
  remoded: Set<string>;
  isConfined: boolean;
  /** With no sandbox: the files that the client may not write, and that have changed. */
  damaged: readonly ClosedFile[];
  /** With no sandbox: the state of each repository before the run. */
  states: ReadonlyMap<BlobStore, string | undefined>;
}

async function record({ guard, journal }: ChangeContext, checkpoint: Checkpoint, run: Run): Promise<Changed> {
  const notes: string[] = [];
  let changes: FileChange[] = [];
  let undoId: string | undefined;
  let closedId: string | undefined;
  await waitForChangesIn(
    journal,
    run.roots.map(({ root }) => root),
    run.startedMs,
  );
  const gone = (await Promise.all(run.roots.map(({ baseline }) => baseline.ignored.vanished()))).flat();
  for (let attempt = 1; ; attempt++) {
    try {
      const others: Original[] = [];
      for (const root of run.roots) others.push(...(await originalsIn(root, run, checkpoint)));
      const uncopied = [...run.uncovered];
      const found = await checkpoint.compare(others, (real, error) => {
        if (isConflict(error) && attempt < attemptsAfter) return false;
        run.uncovered.add(real);
        return true;
      });
      const writable = found.filter(({ path: real }) => guard.policy.allows('write', real, 'directory'));
      // A file that has been given a secret is no longer the client's to restore, but the user's.
      const isWritable = new Set(writable);
      const closed = found.filter((change) => !isWritable.has(change) && change.before.length > 0);
      closedId ??= closed.length > 0 ? await checkpoint.record(closed) : undefined;
      const meanwhile = changesSince(journal, run.startedMs);
      const { own, shared, overwritten, atRisk } = await attribute(writable, meanwhile, guard.policy);
      for (const { baseline } of run.roots) await markCopies(guard, own, baseline.ignored.files());
      const hasLoss =
        own.some(({ after }) => sizeOf(after) > 0) &&
        (gone.length > 0 || run.damaged.length > 0 || (await mayHaveLost(uncopied, run)));
      for (const { after } of holdingOnlyCopies(own, run, hasLoss)) after[0]!.mayBeOnlyCopy = true;
      changes = own;
      const copies: FileChange[] = [];
      const reasons: string[] = [];
      const taken = new Set(own.map((change) => change.path));
      for (const change of shared) {
        const copy = keptBeside(change, guard, taken);
        if (copy) copies.push(copy);
        const keeps = copy ? ` Undo keeps it as ${guard.show(copy.path)}.` : '';
        reasons.push(`Another call changed ${guard.show(change.path)} too.${keeps}`);
      }
      for (const [real, version] of overwritten) {
        const kept = keepVersion(real, version, { changes, copies, taken }, guard);
        const keeps = kept ? ` Undo brings that back as ${guard.show(kept)}.` : '';
        reasons.push(`What another call wrote to ${guard.show(real)} during the run was replaced or removed.${keeps}`);
      }
      for (const real of removedFromRuns(meanwhile))
        if (guard.policy.allows('write', real))
          reasons.push(`What another program wrote to ${guard.show(real)} during the run was removed.`);
      const [first, ...more] = sharedWithRuns(
        meanwhile,
        changes.map((change) => change.path),
      );
      if (first !== undefined)
        reasons.unshift(
          `Another program ran at the same time, and may have changed ${guard.show(first)}${andMore(more.length)}. Undo takes that back too.`,
        );
      undoId = await checkpoint.record([...changes, ...copies]);
      const restored = hashesBefore([...changes, ...copies]);
      // Git has the files that were not copied.
      const lost = new Map([...atRisk].filter(([real, { hash }]) => run.copied.has(real) && !restored.has(hash!)));
      const saved = await checkpoint.setAside(lost);
      if (saved.length > 0)
        notes.push(
          `No undo may bring back ${guard.show([...lost.keys()][0]!)}${andMore(lost.size - 1)} as before the run, so that is saved in ${saved.join(' and ')}.`,
        );
      notes.push(...reasons.slice(0, 4));
      if (reasons.length > 4) notes.push(`The like holds for ${reasons.length - 4} more.`);
      break;
    } catch (error) {
      if (attempt < attemptsAfter && isConflict(error)) continue;
      notes.push(`What the run changed could not be recorded for undo: ${toScopeError(error).message}`);
      break;
    }
  }
  if (closedId !== undefined)
    notes.push(`A file has become closed to this client. The user can restore it with: scopefs undo ${closedId}`);
  for (const top of run.roots.flatMap(({ baseline }) => baseline.lostRepositories()))
    if (guard.policy.allows('read', top, 'directory'))
      notes.push(`The git directory of ${guard.show(top)} has gone from there. Undo cannot bring it back.`);
  for (const [store, state] of run.states) {
    const { top, gitDirectory } = store.repository;
    if (lstatOrNone(gitDirectory) && (await store.state(run.host)) !== state)
      notes.push(
        `The refs or the index of ${guard.policy.allows('read', top, 'directory') ? guard.show(top) : 'a repository'} changed during the run. Undo does not take that back.`,
      );
  }
  if (!checkpoint.isUndoable)
    notes.push('As the user agreed, this run cannot be undone, and not all changes are listed.');
  const isNamed = (real: string): boolean =>
    guard.policy.allows('write', real, 'directory') || (!run.isConfined && mayBeNamed(guard.policy, real));
  const [left, lost] = [new Set(run.uncovered), new Set(gone)];
  const wasCovered = new Set(changes.map((change) => change.path));
  for (const { root, baseline, snapshot } of run.roots) {
    for (const relative of [...unseenIn(snapshot), ...unseenIn(await baseline.catalog.freshNames())]) {
      const real = childOf(root, relative);
      if (!lost.has(real) && ![real, ...ancestorsOf(real)].some((each) => wasCovered.has(each))) left.add(real);
    }
  }
  for (const [heading, all] of [
    ['Ignored by git or not copied, and now moved or gone. Undo does not bring back', gone],
    [
      'Not writable for this client, and now changed or gone. Undo does not restore',
      run.damaged.map(({ real }) => real),
    ],
    ['Ignored by git or not copied, so not covered by undo', [...left]],
    ['Undo does not restore the attributes or the mode of a folder', [...run.remoded]],
  ] as const) {
    const named = all.filter(isNamed);
    const shown = named.slice(0, 4).map((real) => guard.show(real));
    if (named.length > 0) notes.push(`${heading}: ${shown.join(', ')}${andMore(named.length - 4)}.`);
  }
  const held = new Map(run.damaged.flatMap(({ real, old }) => (old ? [[real, old] as const] : [])));
  const shelves = await checkpoint.setAside(held).catch(() => []);
  if (shelves.length > 0)
    notes.push(
      `What ${guard.show([...held.keys()][0]!)}${andMore(held.size - 1)} held before the run is saved in ${shelves.join(' and ')}.`,
    );
  const changed = changes.map(({ path, before, after }): Changed['changed'][number] => ({
    path,
    action: before.length === 0 ? 'created' : after.length === 0 ? 'deleted' : 'modified',
  }));
  return { changed: changed.toSorted((a, b) => (a.path < b.path ? -1 : 1)), undo_id: undoId, notes };
}

/** The old state of what may have changed and was not copied: nothing, a folder, or a blob. */
async function originalsIn(
  { root, baseline, snapshot }: Before,
  { copied, uncovered, remoded, host }: Run,
  checkpoint: Checkpoint,
): Promise<Original[]> {
  const now = await baseline.catalog.fresh();
  const originals: Original[] = [];
  const inBlobs = new Map<string, Seen>();
  const created: string[] = [];
  const filter = baseline.filter();
  try {
    for (const relative of baseline.doubtful(now)) {
      const [real, old] = [childOf(root, relative), baseline.seen.get(relative)];
      if (copied.has(real) || uncovered.has(real)) continue;
      const seen = baseline.statusAt(filter, relative);
      if (!old) {
        if (seen) created.push(relative);
      } else if (old.type === 'directory') {
        if (seen?.type !== 'directory') originals.push({ path: real, before: [{ ...old, path: '' }] });
        else if (
          seen.mode !== old.mode ||
          lacksXattrs({ readXattrs: () => unlessFailing(() => readXattrs(real)) }, old)
        )
          remoded.add(real);
      } else if (seen?.stamp === old.stamp) continue;
      else if (old.bytes) originals.push({ path: real, before: [{ ...old, path: '', content: () => [old.bytes!] }] });
      else if (old.blob) inBlobs.set(real, old);
    }
  } finally {
    filter.close();
  }
  const fresh = newAmong(created, snapshot);
  // A new folder goes with the last of its files. Only an empty one is a change of its own.
  const filled = new Set(fresh.length > 0 ? [...now.entries, ...now.ignored].map(({ path }) => parentOf(path)) : []);
  for (const relative of fresh) {
    if (baseline.seen.has(parentOf(relative))) checkpoint.noteOldFolder(childOf(root, parentOf(relative)));
    if (filled.has(relative)) checkpoint.noteNewFolder(childOf(root, relative));
    else originals.push({ path: childOf(root, relative), before: [] });
  }

  let room = limits.journalChangeBytes;
  for (const store of new Set([...inBlobs.values()].map(({ blob }) => blob!.store))) {
    const files = [...inBlobs].filter(([, { blob }]) => blob!.store === store);
    const ids = files.filter(([, { size }]) => (room -= size) >= 0).map(([, { blob }]) => blob!.id);
    const blobs = await Git.open(store.repository, host)
      .then((git) => readBlobs(git, ids))
      .catch(() => undefined);
    for (const [real, { blob, ...entry }] of files) {
      const bytes = blobs?.get(blob!.id);
      if (bytes) originals.push({ path: real, before: [{ ...entry, path: '', content: () => [bytes] }] });
      else uncovered.add(real);
    }
  }
  return originals;
}

/** Of the paths that have come into view, those that were not there before. Undo must not delete what was only ignored. */
function newAmong(created: readonly string[], before: Snapshot): string[] {
  if (created.length === 0) return [];
  const unseen = new Set(unseenIn(before));
  const listed = new Set(before.entries.map(({ path }) => path));
  const wasUnseen = (relative: string): boolean =>
    relative !== '' && (unseen.has(relative) || wasUnseen(parentOf(relative)));
  return created.filter((each) => !listed.has(each) && !wasUnseen(each));
}

/** Whether the run may have taken content from anything that undo has no copy of. */
async function mayHaveLost(uncopied: readonly string[], { roots, startedMs }: Run): Promise<boolean> {
  const sinceMs = startedMs - clockLagMs;
  if (uncopied.some((real) => isTouched(real, sinceMs))) return true;
  return (await Promise.all(roots.map(({ baseline }) => baseline.ignored.mayHaveChanged(sinceMs)))).includes(true);
}

/**
 * The changes whose undo could remove the only copy of something. Nobody can tell where lost content went, so after a
 * loss that is each with bytes that undo does not bring back. Otherwise it is a file that was moved in from out of view.
 */
function holdingOnlyCopies(changes: readonly FileChange[], run: Run, hasLoss: boolean): FileChange[] {
  const { roots, startedMs, uncovered } = run;
  const coveredIn = ({ root, baseline }: Before): number[] =>
    [...baseline.seen].flatMap(([relative, { inode }]) => (uncovered.has(childOf(root, relative)) ? [] : inode));
  const inodes = lazy(() => new Set(roots.flatMap(coveredIn)));
  const isMovedIn = (real: string, inode: number): boolean => {
    const bornMs = lstatOrNone(real)?.birthtimeMs ?? 0;
    return bornMs > 0 && bornMs < startedMs - clockLagMs && !inodes().has(inode);
  };
  const restored = hashesBefore(changes);
  return changes.filter(({ path: top, after }) =>
    after.some(
      ({ path: inner, type, size, hash, inode }) =>
        type === 'file' && ((hasLoss && size > 0 && !restored.has(hash!)) || isMovedIn(childOf(top, inner), inode!)),
    ),
  );
}

function hashesBefore(changes: readonly FileChange[]): Set<string> {
  return new Set(changes.flatMap(({ before }) => before.flatMap(({ hash }) => hash ?? [])));
}

/** A change whose undo makes a copy of what another undo replaces. Where there can be none, undo sets it aside. */
function keptBeside({ path: real, after }: FileChange, { policy }: Guard, taken: Set<string>): FileChange | undefined {
  const [top] = after;
  if (!top) return undefined;
  const fits = sizeOf(after) <= limits.journalChangeBytes;
  const kept = keptName(real, taken, (place) => fits && policy.allows('write', place, top.type));
  if (kept === undefined) top.mayBeOnlyCopy = true;
  return kept === undefined ? undefined : { path: kept, before: after, after: [] };
}

/** Takes a free name beside a path. An ending can make a name a secret's, or take it out of a grant. */
function keptName(real: string, taken: Set<string>, isAllowed: (place: string) => boolean): string | undefined {
  for (let count = 1; ; count++) {
    const mark = `kept${count > 1 ? count : ''}`;
    const name = cutToBytes(basename(real), longestName - mark.length - 1);
    const kept = [`${name}.${mark}`, `${mark}-${name}`].map((each) => childOf(dirname(real), each)).find(isAllowed);
    if (kept === undefined) return undefined;
    if (taken.has(kept) || lstatOrNone(kept)) continue;
    taken.add(kept);
    return kept;
  }
}

/** Has undo bring back another call's version of a file, under its own name if that is free. Gives the place. */
function keepVersion(
  real: string,
  version: LiveEntry,
  { changes, copies, taken }: { changes: readonly FileChange[]; copies: FileChange[]; taken: Set<string> },
  { policy }: Guard,
): string | undefined {
  if (!version.content) return undefined;
  const made = changes.find((change) => change.path === real && change.before.length === 0);
  if (made) {
    made.before = [version];
    return real;
  }
  const outer = changes.find((change) => change.path !== real && isWithin(real, change.path));
  for (const { path: inner } of outer?.before ?? []) taken.add(childOf(outer!.path, inner));
  const isInOldFolder = outer?.before.every(
    ({ path: inner, type }) => type === 'directory' || !isWithin(dirname(real), childOf(outer.path, inner)),
  );
  const holder = isInOldFolder && outer!.before.length > 0 ? outer : undefined;
  const beside = holder ? real : (outer?.path ?? real);
  const isAllowed = (each: string): boolean => policy.allows('write', each);
  const place = taken.has(beside) || lstatOrNone(beside) ? keptName(beside, taken, isAllowed) : beside;
  if (place === undefined || !isAllowed(place)) return undefined;
  taken.add(place);
  const copy = { path: place, before: [version], after: [] };
  if (holder) holder.before = withBelow(holder, copy);
  else copies.push(copy);
  return place;
}

function confirmLoss({ guard, confirm }: ChangeContext, summary: string, copied: ReadonlyMap<string, Seen>): void {
  const [largest] = [...copied].reduce((most, each) => (each[1].size > most[1].size ? each : most));
  confirm(
    `Over ${formatBytes(limits.journalChangeBytes)} of writable files are neither committed nor ignored (the largest is ${guard.show(largest)}), too much to keep for undo. Go on (${summary}) with no undo?`,
    'Name the large ones in a .gitignore, or commit them.',
  );
}

/** A checkpoint cannot name them, and only a sandbox can keep a program from them. */
function confirmMisnamed({ guard, confirm }: ChangeContext, summary: string, misnamed: readonly string[]): void {
  confirm(
    `Undo cannot cover ${guard.show(misnamed[0]!)}${andMore(misnamed.length - 1)}, since the name is not UTF-8. Go on (${summary})?`,
    'The user can rename it, or move it into a folder that git ignores.',
  );
}

function isConflict(error: unknown): boolean {
  return error instanceof ScopeError && error.code === 'conflict';
}
