import path from 'node:path';
import { systemCode } from '../base/errors.ts';
import { ancestorsOf } from '../base/nested-paths.ts';
import { childOf } from '../base/paths.ts';
import type { Pace } from '../base/scheduling.ts';
import type { CheckedPath, Replaceable } from '../guard/checked-path.ts';
import { TreeJudge } from '../guard/tree-judge.ts';
import { foldForDenial } from '../policy/names.ts';
import { Folder } from '../system/descriptor.ts';
import { capabilities, umaskAt } from '../system/xattrs.ts';
import type { Route } from './arrange.ts';
import { isSameTree } from './checkpoint.ts';
import { bytesBetween, Draft, nodeOf, nodesIn, treeOf, type DraftNode } from './draft.ts';
import { bytesOf, lacksXattrs, matchesRecord, type LiveEntry, type StoredEntry, type Tree } from './entry.ts';
import { isOwnName, withContent, type PastChange } from './history.ts';
import { canAppendTo, canChangeMode, canRewrite, isOwnToChmod } from './in-place.ts';
import { netSteps, stepsInPlace, type NetChange } from './net-steps.ts';
import { isAsMade, judgeNewFolders } from './new-folders.ts';
import { onlyCopiesIn } from './only-copies.ts';
import { relinker } from './relink.ts';
import { copiesLeftBy, routeOf } from './route.ts';
import { isSameEntry, scanTree, tailOf } from './scan.ts';
import { discardCopies, setAsideFiles } from './set-aside.ts';
import type { ChangeContext, Step } from './transaction.ts';
import { isInTrash, locateTrash } from './trash.ts';

/** What is at a path is not as a change left it. */
export class ChangedSince extends Error {
  constructor(
    readonly real: string,
    readonly change: PastChange,
  ) {
    super();
  }
}

export interface Rewound extends NetChange {
  /** The real paths of files that may be the only copy of something: those that stay, and those that cannot. */
  onlyCopies: Record<'kept' | 'replaced', string[]>;
  /** Set if the steps would replace by a copy what can stay the same file or folder. */
  route?: Route;
  /** The real paths of such copies, if there is no route. */
  copies: string[];
}

/**
 * Takes changes back in memory, the newest first, and gives the one change that does so on the disk. `targets` are all of
 * their paths. Throws `ChangedSince` unless each change finds what it left.
 */
export async function rewind(
  context: ChangeContext,
  changes: readonly PastChange[],
  { targets, byCopy }: { targets: ReadonlyMap<string, Replaceable>; byCopy: boolean },
  pace: Pace,
): Promise<Rewound> {
  const { journalled, kept } = judgeNewFolders(context, changes, targets);
  const moves = changes.flatMap(({ steps }) => steps).filter(({ from }) => from !== undefined);
  // What enters the trash, or is copied to another disk, is taken as it is on the disk.
  const renamesOnly =
    !byCopy && moves.length > 0 && !moves.some((step) => isInTrash(step.path) || isInTrash(step.from!));
  const rewinder = new Rewinder(context, new Map([...targets, ...journalled]), renamesOnly, pace);
  for (const change of changes) await rewinder.takeBack(change);
  const net = await rewinder.netChange(byCopy);
  return { ...net, emptied: net.emptied.filter((folder) => !kept.has(folder)) };
}

/** Copies the files that an undo's steps remove or replace, if a run may have left an only copy in them. */
export async function setAsideOnlyCopies(
  context: ChangeContext,
  changes: readonly PastChange[],
  steps: readonly Step[],
  pace: Pace,
): Promise<{ folders: string[]; discard(): Promise<void> }> {
  const mayLose = changes.some(({ after }) => after?.some(([top]) => top?.mayBeOnlyCopy));
  const files = new Map<string, LiveEntry>();
  for (const { target, before } of mayLose ? steps : [])
    for (const entry of before.length > 0 ? await scanTree(target.real, pace) : [])
      if (entry.type === 'file') files.set(childOf(target.real, entry.path), entry);
  const folders = await setAsideFiles(context, files, pace);
  return { folders, discard: () => discardCopies(folders) };
}

class Rewinder {
  readonly #disk: Draft;
  readonly #draft: Draft;
  /** Parents that the changes made, above all of their paths. */
  readonly #newFolders = new Set<string>();
  readonly #onlyCopies = new Map<string, DraftNode>();
  /** Files that count as intact, since they will be written in place before anything moves. */
  readonly #rewritten = new Set<DraftNode>();
  /** The targets, by their names where case is not minded. */
  readonly #spellings = new Map<string, string[]>();

  constructor(
    private readonly context: ChangeContext,
    private readonly targets: ReadonlyMap<string, Replaceable>,
    /** Whether a file may be written in place and also renamed, alone or with its folder. */
    private readonly renamesOnly: boolean,
    private readonly pace: Pace,
  ) {
    const folderModeAt = (real: string): number => 0o777 & ~umaskAt(real, context.umask);
    [this.#disk, this.#draft] = [new Draft(folderModeAt), new Draft(folderModeAt)];
    for (const real of targets.keys())
      this.#spellings.set(foldForDenial(real), [...(this.#spellings.get(foldForDenial(real)) ?? []), real]);
  }

  async takeBack(change: PastChange): Promise<void> {
    for (const index of [...change.steps.keys()].toReversed()) await this.#reverse(change, index);
    for (const folder of change.folders.toReversed()) {
      await this.#load(folder, change);
      const { children, origin } = this.#draft.get(folder) ?? {};
      const isChanged = (): boolean =>
        change.method !== 'external' && origin !== undefined && !isAsMade(origin, this.context.umask);
      if (!this.#draft.covers(folder)) this.#newFolders.add(folder);
      else if (children?.size === 0 && !isChanged()) this.#draft.set(folder, undefined);
    }
  }

  async netChange(byCopy: boolean): Promise<Rewound> {
    const onlyCopies: Rewound['onlyCopies'] = { kept: [], replaced: [] };
    for (const [real, node] of this.#onlyCopies)
      onlyCopies[!this.#draft.get(real) && this.#draft.set(real, node) ? 'kept' : 'replaced'].push(real);
    const { steps: all, emptied } = netSteps(this.#disk, this.#draft);
    const relinked = relinker(this.context.guard.policy, this.pace);
    const steps = stepsInPlace(this.#disk, this.#rewritten, all);
    for (const step of all) {
      const { path: real, before, after, from, trash, tailAt } = step;
      if (from !== undefined || trash !== undefined || tailAt !== undefined) steps.push(step);
      else if (before.length === 0) steps.push({ ...step, after: await relinked(real, after) });
      else if (
        after.some(({ content, hash }) => content && !hash) ||
        (after[0]?.type === 'file' && lacksXattrs(before[0]!, after[0])) ||
        !(await matchesRecord(before, after, this.pace))
      )
        steps.push({ ...step, after: after.map((entry) => (entry.stamp === undefined ? undated(entry) : entry)) });
    }
    const dress = async (real: string, tree: Tree): Promise<Tree> =>
      this.#disk.get(real) ? tree.map(undated) : relinked(real, tree);
    const copies = steps.length === 0 ? [] : await copiesLeftBy(steps, this.#draft, this.pace);
    const route =
      copies.length === 0 || byCopy ? undefined : await routeOf(this.#disk, this.#draft, { pace: this.pace, dress });
    if (route) return { steps, route, emptied: [...this.#newFolders], onlyCopies, copies: [] };
    return { steps, emptied: [...emptied, ...this.#newFolders], onlyCopies, copies };
  }

  async #reverse(change: PastChange, index: number): Promise<void> {
    const [draft, { journal }] = [this.#draft, this.context];
    const step = change.steps[index]!;
    const [here, there] = [locateTrash(journal, step.path), step.from && locateTrash(journal, step.from)];
    const [old, left] = [withContent(change, change.before[index]!), change.after?.[index]];
    // Git leaves many of the paths that it might have changed as they were.
    if (change.method === 'external' && change.tool !== 'execute' && left && isSameTree(old, left)) return;
    for (const real of there ? [here, there] : [here]) await this.#load(real, change);

    const current = draft.get(here);
    if (step.tailAt !== undefined) {
      if (!(await this.#replaceTail(here, step.tailAt, left!, old))) throw new ChangedSince(here, change);
      return;
    }
    const isAsLeft = isOwnName(here)
      ? current !== undefined
      : !left ||
        ((await matchesRecord(treeOf(current), left, this.pace)) &&
          !(there && isInTrash(there) && isTouched(current, left)));
    if (!isAsLeft) throw new ChangedSince(isOwnName(here) ? there! : here, change);
    if (there && (draft.get(there) || !draft.set(there, current)))
      throw new ChangedSince(isOwnName(there) ? here : there, change);

    for (const { path: inner } of onlyCopiesIn(journal, change, left ?? [])) {
      const [real, node] = [childOf(here, inner), draft.get(childOf(here, inner))!];
      // One that a later change has moved is kept where it is now, and one that it has deleted stays deleted.
      if (node.origin !== undefined || this.#disk.get(real)) this.#onlyCopies.set(node.origin ?? real, node);
    }

    const restored = nodeOf(current ? old.map(undated) : old);
    if (restored?.entry.type === 'file' && current?.entry.type === 'file' && !there) {
      const [was, now, made] = [restored.entry, current.entry, left?.[0]];
      // A file tool leaves these as they were, so what differs now is later work.
      const isOwnEdit = change.method !== 'external' && change.undoes === undefined && made?.mode === was.mode;
      if (step.inPlace || isOwnEdit) Object.assign(was, laterXattrs(was, now));
      const isGivenAway = made?.uid !== undefined && (made.uid !== now.uid || made.gid !== now.gid);
      if (isGivenAway && made.mode === was.mode && now.uid !== undefined)
        Object.assign(was, { uid: now.uid, gid: now.gid });
      const scanned = step.inPlace ? this.#rewritable(current) : undefined;
      if (scanned?.mode === was.mode && canRewrite(current.origin!, [scanned], [was])) {
        const { size, content, hash } = was;
        Object.assign(current, { entry: { ...undated(scanned), size, content, hash }, tail: undefined });
        this.#rewritten.add(current);
        return;
      }
      if (await this.#wouldStay(here, current, was, step.inPlace)) restored.origin = current.origin;
    }
    if (!draft.set(here, restored)) throw new ChangedSince(here, change);
  }

  /** Whether a file of the disk would stay the same file if this step alone were taken back now. */
  async #wouldStay(real: string, node: DraftNode, fresh: LiveEntry, wasInPlace = false): Promise<boolean> {
    const scanned = node.origin && this.#disk.get(node.origin)?.entry;
    if (!scanned) return false;
    const old = { ...treeOf(node)[0]!, hardLinks: scanned.hardLinks, uid: scanned.uid, gid: scanned.gid };
    if (await canChangeMode([old], [fresh], this.pace)) return true;
    if (!canAppendTo(node.origin!, scanned)) return false;
    return (
      (wasInPlace && old.mode !== fresh.mode && isOwnToChmod(old, fresh)) ||
      canRewrite(node.origin!, [old], [fresh], real)
    );
  }

  /** The entry on the disk of a file that could be written in place and still be renamed. */
  #rewritable({ origin, isIntact }: DraftNode): LiveEntry | undefined {
    const scanned = this.renamesOnly && isIntact ? this.#disk.get(origin!)?.entry : undefined;
    return scanned && canAppendTo(origin!, scanned) ? scanned : undefined;
  }

  /** False unless the file ends as recorded. Only that end is read. */
  async #replaceTail(real: string, start: number, left: Tree<StoredEntry>, [old]: Tree): Promise<boolean> {
    const node = this.#draft.get(real);
    if (node?.entry.type !== 'file') return false;
    const { entry, tail: { at, bytes } = { at: entry.size, bytes: Buffer.alloc(0) } } = node;
    const origin = node.origin && this.#disk.get(node.origin)?.entry === entry ? node.origin : undefined;
    const skipped = Math.max(0, start - at);
    const content = function* (): Iterable<Buffer> {
      if (start < at)
        yield* origin ? tailOf(origin, { ...entry, size: at }, start).content!() : bytesBetween(entry, start, at);
      yield bytes.subarray(skipped);
    };
    const found = { ...entry, path: '', size: at + bytes.length - start, content, hash: undefined };
    if (!(await matchesRecord([found], left, this.pace))) return false;
    const tail = { at: Math.min(at, start), bytes: Buffer.concat([bytes.subarray(0, skipped), bytesOf(old!)]) };
    if (!this.#rewritable(node)) {
      const stays = node.origin !== undefined && canAppendTo(node.origin, this.#disk.get(node.origin)!.entry);
      return this.#draft.set(real, { entry, origin: stays ? node.origin : undefined, tail, isIntact: false });
    }
    this.#rewritten.add(Object.assign(node, { tail }));
    return true;
  }

  /** Reads the outermost target that holds a path into the draft, when it is first needed. */
  async #load(real: string, change: PastChange): Promise<void> {
    if (this.#draft.covers(real)) return;
    const top = [real, ...ancestorsOf(real)].findLast((each) => this.targets.has(each) || isInTrash(each));
    if (top === undefined) return;
    const tree = this.#isOtherSpelling(top)
      ? []
      : await scanTree(top, this.pace, this.#admitter(this.targets.get(top))).catch((error: unknown) =>
          Promise.reject(systemCode(error) === 'ENOTDIR' ? new ChangedSince(real, change) : error),
        );
    for (const { tops } of [this.#disk, this.#draft]) tops.set(top, nodeOf(tree, top));
  }

  /** Stops at what is out of reach. The user is asked later, and only about the protected entries that change. */
  #admitter(top: CheckedPath | undefined): ((entry: LiveEntry) => void) | undefined {
    const judge = new TreeJudge(this.context.guard);
    return top && ((entry) => judge.requireOrConfirm(top, entry));
  }

  /** Whether a path leads to an entry only because the disk does not mind case. */
  #isOtherSpelling(real: string): boolean {
    if (!this.#spellings.get(foldForDenial(real))?.some((other) => other !== real && isSameEntry(other, real)))
      return false;
    return !new Folder(path.dirname(real)).use((folder) =>
      folder.entries().some(({ name }) => name === path.basename(real)),
    );
  }
}

/** The attributes that a file has now, and the capabilities that went with its old content. */
function laterXattrs(was: LiveEntry, { xattrs, readXattrs }: LiveEntry): Pick<LiveEntry, 'xattrs' | 'readXattrs'> {
  const privileges = was.xattrs?.[capabilities];
  if (privileges === undefined) return { xattrs, readXattrs };
  return { xattrs: { ...(xattrs ?? readXattrs?.()), [capabilities]: privileges } };
}

/** A file that comes back over another is new to a build tool; one that was deleted is as it was. */
function undated(entry: LiveEntry): LiveEntry {
  return { ...entry, modifiedMs: undefined };
}

/** The record of a tree that came out of the trash has no hashes, so the dates of its files must tell. */
function isTouched(top: DraftNode | undefined, recorded: Tree<StoredEntry>): boolean {
  const dates = new Map(recorded.map((entry) => [entry.path, entry.modifiedMs]));
  return nodesIn(top).some(
    ([inner, { entry, isIntact }]) => isIntact && entry.type === 'file' && entry.modifiedMs !== dates.get(inner),
  );
}
