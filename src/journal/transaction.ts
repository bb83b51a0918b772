import { permissionDenied, ScopeError, systemCode, toScopeError, type Confirm } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { ancestorsOf } from '../base/nested-paths.ts';
import { childOf } from '../base/paths.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { andMore } from '../base/text.ts';
import { CheckedPath, type Readable, type Replaceable, type Writable } from '../guard/checked-path.ts';
import type { Guard } from '../guard/guard.ts';
import { TreeJudge } from '../guard/tree-judge.ts';
import type { Environment } from '../system/environment.ts';
import { wouldChangeAcl } from '../system/hidden-acls.ts';
import { removeEmptyFolders, removeTree } from '../system/mutations.ts';
import { requireRemovable } from '../system/removable.ts';
import { wouldLoseSetId } from '../system/set-id.ts';
import { umaskAt } from '../system/xattrs.ts';
import { arrange, arrangeRoute, type Route, type TrashStep } from './arrange.ts';
import { carryThrough, finish, type RealStep } from './commit.ts';
import { ChangedMeanwhile, sizeOf, type LiveEntry, type Tree } from './entry.ts';
import { pathsOf } from './history.ts';
import { canAppendTo, canRewrite, isOwnToChmod, staysInPlace } from './in-place.ts';
import { lockPaths, serverEnding, type Claimant } from './lock.ts';
import { folderHolding, lockFor, missingParents, refuseMissingRoot, refuseNewGitDirectory } from './placement.ts';
import { reportingPacer } from './progress.ts';
import { confirmProtected, questionHooks } from './question.ts';
import type { RecordWriter } from './record.ts';
import { allowingAppends, CannotJournal, isSameEntry, scanTop, scanTree, tailOf } from './scan.ts';
import { isInTrash, locateTrash } from './trash.ts';

/** Replaces what is at a checked path. With `from`, `after` is the tree there, and it moves. */
export interface Step {
  target: Replaceable;
  before: Tree;
  after: Tree;
  from?: Replaceable;
  /** Both trees are one file, and hold only its bytes from this offset on. */
  tailAt?: number;
  /** The place in the journal's trash where `after` is or, if that is empty, where `before` goes. */
  trash?: string;
}

export interface PlannedChange {
  /** For the history. */
  summary: string;
  steps: readonly Step[];
  /**
   * The steps happen as if at once, so one may fill the place that another's source leaves, and none may lie below
   * another. `byCopy` comes from `orAcrossDevices`. A `route` is taken in their place, and must end in the same state.
   */
  atOnce?: { byCopy: boolean; route?: Route };
  /** Folders to remove afterwards, if they are then empty. */
  emptied?: readonly Replaceable[];
  /** Which missing parents need no right of their own. */
  mayMake?: (folder: string) => boolean;
  /** What git needs to undo its part. */
  attachment?: unknown;
  /** The ids of the changes that this one takes back, with spaces between. */
  undoes?: string;
}

/** Who makes a change. */
export interface ChangeContext extends Claimant {
  guard: Guard;
  umask: number;
  environment: Environment;
  confirm: Confirm;
  progress?(message: string): void;
  /** Tells the change feed who is changing what lies at or below these real paths. */
  announce<Result>(paths: readonly string[], change: () => Promise<Result>): Promise<Result>;
}

type Body<Result> = (transaction: Transaction) => Promise<Result>;

/** Holds the locks on some checked paths, reads what is there, and may commit one change. */
export class Transaction {
  readonly judge: TreeJudge;
  readonly pace: Pace;
  /** What the caller must be told. More may come until the transaction has ended. */
  readonly notes: string[] = [];
  #emptied: string[] = [];

  private constructor(
    private readonly context: ChangeContext,
    private readonly writer: RecordWriter | undefined,
    private readonly locked: ReadonlySet<string>,
  ) {
    this.judge = new TreeJudge(context.guard);
    const pace = reportingPacer(context, 'Working', context.signal);
    this.pace = () => (context.journal.isClosing ? Promise.reject(serverEnding()) : pace());
  }

  /** A system error is said to be about the target, if there is just one. */
  static run<Result>(context: ChangeContext, targets: readonly CheckedPath[], body: Body<Result>): Promise<Result> {
    if (context.journal.isClosing) return Promise.reject(serverEnding());
    return context.journal.track(Transaction.#run(context, targets, body));
  }

  /** With no lock and no record, so it needs no state folder. It can commit only removals, and those for good. */
  static unrecorded<Result>(
    context: ChangeContext,
    targets: readonly CheckedPath[],
    body: Body<Result>,
  ): Promise<Result> {
    return body(new Transaction(context, undefined, new Set(targets.map((target) => target.real)))).catch(
      (error: unknown) => Promise.reject(explain(context.guard, error, targets)),
    );
  }

  static async #run<Result>(
    context: ChangeContext,
    targets: readonly CheckedPath[],
    body: Body<Result>,
  ): Promise<Result> {
    const reals = targets.map((target) => target.real);
    const writer = await lockPaths(context, reals.map(lockFor));
    const transaction = new Transaction(context, writer, new Set(reals));
    const end = (): Promise<string | undefined> =>
      finish(context.journal, writer, reportingPacer(context, 'Tidying up'));
    let result: Result;
    try {
      result = await body(transaction);
    } catch (thrown) {
      const left = await end();
      const error = explain(context.guard, thrown, targets);
      const { done, undoable, id } = writer.record;
      if (done) {
        const after = `The change was made${undoable ? ` (undo_id: ${id})` : ''}, but a step after it failed`;
        throw new ScopeError(
          'server_error',
          `${after} (${(error.details.errno as string | undefined) ?? error.code}). Read the files to check it.${left ? ` ${left}` : ''}`,
        );
      }
      if (!left) throw error;
      throw new ScopeError('conflict', `The change failed, and was not rolled back whole. ${left}. Tell the user.`);
    }
    const left = await end();
    if (left) transaction.notes.push(left);
    removeEmptyFolders(transaction.#emptied);
    return result;
  }

  /** The entry at a path, without what is below it. */
  scanTop(target: Writable): LiveEntry | undefined {
    return scanTop(CheckedPath.require('read', target));
  }

  /** The mode bits that a new entry at this path does not get: those of its folder's default ACL, or else of the umask. */
  umaskAt(target: CheckedPath, umask = this.context.umask): number {
    return umaskAt(this.#held(target), umask);
  }

  /** Whether a step may change only the tail of this scanned file. */
  canAppendTo(target: CheckedPath, file: LiveEntry): boolean {
    return canAppendTo(this.#held(target), file);
  }

  /** Whether a scanned file would stay the same file if it were given this content. */
  canRewrite(target: CheckedPath, old: LiveEntry, fresh: LiveEntry): boolean {
    return canRewrite(this.#held(target), [old], [fresh]);
  }

  /** The same, if it were given only this mode. */
  canChangeMode(old: LiveEntry, fresh: LiveEntry): boolean {
    return isOwnToChmod(old, fresh);
  }

  /** A scanned file from an offset on, for a step with `tailAt`. */
  tailOf(target: CheckedPath, file: LiveEntry, start: number): LiveEntry {
    return tailOf(this.#held(target), file, start);
  }

  /** What is now in the place of an entry that was scanned at or below a path. */
  scanAgain(top: Readable, { path }: LiveEntry): LiveEntry | undefined {
    const now = scanTop(childOf(this.#held(top), path));
    return now && { ...now, path };
  }

  /** A file that was scanned at or below a path, with content that can be read while another program appends to it. */
  allowingAppends(top: Readable, file: LiveEntry): Promise<LiveEntry> {
    return allowingAppends(childOf(this.#held(top), file.path), file, this.pace);
  }

  /** All that is at and below a path. `admit` judges each entry before it is entered, and throws to stop. */
  async scan(
    target: Readable | Replaceable,
    admit: (entry: LiveEntry) => void,
    onGone?: (folder: LiveEntry) => void,
  ): Promise<Tree> {
    await this.pace();
    const admitJudged = (entry: LiveEntry): void => {
      admit(entry);
      this.judge.requireJudged('read', target, entry);
    };
    return scanTree(this.#held(target), this.pace, admitJudged, onGone).catch((error: unknown) =>
      Promise.reject(explain(this.context.guard, error, [target])),
    );
  }

  /** The tree of a new folder that holds what some steps below it would make. Each of its entries is judged. */
  newFolder(target: Replaceable, steps: readonly Step[]): Tree {
    const files = steps.map((step) => [this.#held(step.target), step.after] as const);
    const tree = folderHolding(this.#held(target), 0o777 & ~this.umaskAt(target), files);
    for (const entry of tree) this.judge.require('write', target, entry);
    return tree;
  }

  /** Whether two paths are spellings of one name, as they are on a file system that ignores case. */
  isSameEntry(one: CheckedPath, other: CheckedPath): boolean {
    return isSameEntry(one.real, other.real);
  }

  /** Makes a change, all or nothing. Gives its undo id, unless it is empty or too large to journal. */
  async commit({
    summary,
    steps: planned,
    atOnce,
    emptied = [],
    mayMake,
    ...noted
  }: PlannedChange): Promise<string | undefined> {
    const { context, writer } = this;
    const { guard } = context;
    const steps: TrashStep[] = [];
    for (const step of planned) steps.push(await this.#check(step));
    const spelled = steps.map((step, index) => ({ ...step, spelled: planned[index]!.target.path }));
    const { questioned } = this.judge;
    const ask = async (): Promise<void> => {
      if (steps.length > 0) await questionHooks(context, questioned, spelled);
      await confirmProtected(context, summary, questioned, spelled);
    };
    const created = steps.filter((step) => step.after.length > 0).map((step) => step.path);
    const folders = missingParents(atOnce?.route?.tops ?? created);
    // The look for hooks seldom finds one, and costs a small write nothing if it is made while the disk flushes.
    const asksLast = writer && questioned.size + folders.length === 0 && steps.length === 1 && isSmall(steps[0]!);
    if (!asksLast) await ask();
    if (!atOnce?.route) this.#warnOfAcls(steps);
    const toEmpty = emptied.map((folder) => CheckedPath.require('replace', folder));
    if (steps.length === 0) {
      this.#emptied = toEmpty;
      if (!writer || noted.attachment === undefined) return undefined;
      writer.append({ summary, steps: [], folders, method: 'external', undoable: true, contents: 0, ...noted });
      writer.append({ before: [], after: [], done: true });
      return writer.record.id;
    }
    if (!writer) return context.announce(pathsOf({ steps }), () => removeForGood(steps)).then(() => undefined);

    for (const folder of [...folders, ...created]) refuseMissingRoot(guard, folder);
    for (const folder of folders) if (!mayMake?.(folder)) guard.silent.creatable(folder);
    refuseNewGitDirectory(guard, [...folders, ...created]);
    const { journal } = context;
    const how = atOnce && { byCopy: atOnce.byCopy, journal, id: writer.record.id, pace: this.pace };
    const arranged = how ? await (atOnce.route ? arrangeRoute(atOnce.route, how) : arrange(steps, how)) : steps;
    const notes = await context.announce(pathsOf({ steps }), () =>
      carryThrough(
        writer,
        { summary, steps: arranged, folders, ...noted, lastCheck: asksLast ? ask : undefined },
        context,
        this.pace,
      ),
    );
    this.notes.push(...notes);
    this.#emptied = toEmpty;
    return writer.record.undoable ? writer.record.id : undefined;
  }

  /** A checked folder says nothing of what it holds, so a tool that forgot to judge an entry is stopped here. */
  async #check({ target, from, before, after, tailAt, trash }: Step): Promise<TrashStep> {
    if (trash !== undefined && !(isInTrash(trash) && trash === locateTrash(this.context.journal, trash)))
      throw new TypeError('a step names a place that is not in the trash');
    const [real, source] = [target, from].map(
      (each) => each && (CheckedPath.require('replace', each), this.#held(each)),
    );
    for (const [top, tree] of [[target, before], [target, after], ...(from ? [[from, after] as const] : [])] as const) {
      for (const entry of tree) {
        this.judge.requireJudged('write', top, entry);
        await this.pace();
      }
    }
    const step = { path: real!, from: source, before, after, tailAt, trash };
    const inPlace = (await staysInPlace(step, this.pace)) || undefined;
    if ((inPlace || (!from && after[0]?.needsOwner)) && before[0]?.type === 'file' && wouldLoseSetId(before[0]))
      throw permissionDenied(
        `${this.context.guard.show(target.path)} has a setuid or setgid bit that a change would clear, and that this user could not put back. Ask the user to make the change, or to clear that bit.`,
      );
    return { ...step, inPlace };
  }

  /** Of the files that are given new content, those that cannot stay the same file. */
  #warnOfAcls(steps: readonly RealStep[]): void {
    const { guard, confirm } = this.context;
    const risks = steps
      .filter(
        ({ before: [old], after: [fresh], from, inPlace }) =>
          !inPlace && !from && old?.type === 'file' && fresh?.type === 'file',
      )
      .map(({ path: real }) => ({ real, risk: wouldChangeAcl(real) }))
      .filter(({ risk }) => risk);
    if (risks.length === 0) return;
    const loss = `A new file takes the place of ${guard.show(risks[0]!.real)}${andMore(risks.length - 1)}, with the ACL that its folder hands down.`;
    if (risks.every(({ risk }) => risk === 'perhaps')) this.notes.push(loss);
    else confirm(`${loss} That may give more access than before. Go on?`, 'Ask the user to make this change.');
  }

  #held(target: CheckedPath): string {
    const isLocked = (real: string): boolean => this.locked.has(real);
    if (target instanceof CheckedPath && (isLocked(target.real) || ancestorsOf(target.real).some(isLocked)))
      return target.real;
    throw new TypeError('a transaction was given a path that it has not locked');
  }
}

function isSmall({ before, after }: RealStep): boolean {
  return before.length <= 1 && after.length <= 1 && sizeOf([...before, ...after]) <= limits.hashedBytes;
}

function explain(guard: Guard, error: unknown, targets: readonly CheckedPath[]): ScopeError {
  if (error instanceof ChangedMeanwhile && error.real !== undefined && guard.policy.allows('read', error.real))
    return new ChangedMeanwhile(error.real, guard.show(error.real));
  if (error instanceof CannotJournal && error.real !== undefined && guard.policy.allows('read', error.real))
    return new CannotJournal(error.what, error.real, guard.show(error.real));
  const isAboutTarget = targets.length === 1 && systemCode(error) !== undefined;
  return isAboutTarget ? guard.toScopeError(error, targets[0]!) : toScopeError(error, 'One of the paths');
}

async function removeForGood(steps: readonly RealStep[]): Promise<void> {
  if (steps.some(({ after }) => after.length > 0)) throw new TypeError('a change with no record can only remove');
  for (const step of steps) requireRemovable(step.path, step.before);
  for (const step of steps) await removeTree(step.path, pacer());
}
