import path from 'node:path';
import { ScopeError, systemCode, toScopeError, type Confirm } from '../base/errors.ts';
import { childOf, componentsOf } from '../base/paths.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { CheckedPath, type Readable, type Replaceable, type Writable } from '../guard/checked-path.ts';
import { looksLikeGitDirectory } from '../guard/git-directory.ts';
import type { Guard } from '../guard/guard.ts';
import { TreeJudge } from '../guard/tree-judge.ts';
import { gitDirectoryRule } from '../policy/compile.ts';
import { foldForDenial } from '../policy/names.ts';
import { removeEmptyFolders } from '../system/mutations.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { carryThrough, finish, type RealStep } from './commit.ts';
import type { LiveEntry, Tree } from './entry.ts';
import { pathsOf } from './history.ts';
import { lockPaths, type Claimant } from './lock.ts';
import { confirmProtected } from './question.ts';
import type { RecordWriter } from './record.ts';
import { isSameEntry, scanTop, scanTree } from './scan.ts';

/** Replaces what is at a checked path. With `from`, `after` is the tree there, and it moves. */
export interface Step {
  target: Replaceable;
  before: Tree;
  after: Tree;
  from?: Replaceable;
}

export interface PlannedChange {
  /** For the history. */
  summary: string;
  steps: readonly Step[];
  /** Folders to remove afterwards, if they are then empty. */
  emptied?: readonly Replaceable[];
  /** What git needs to undo its part. */
  attachment?: unknown;
}

/** Who makes a change. */
export interface ChangeContext extends Claimant {
  guard: Guard;
  umask: number;
  confirm: Confirm;
  /** Tells the change feed who is changing what lies at or below these real paths. */
  announce<Result>(paths: readonly string[], change: () => Promise<Result>): Promise<Result>;
}

const gitDirectoryParts = new Set(['head', 'objects', 'refs', 'commondir']);

/** Holds the locks on some checked paths, reads what is there, and may commit one change. */
export class Transaction {
  readonly judge: TreeJudge;
  readonly pace: Pace;
  #emptied: string[] = [];

  private constructor(
    private readonly context: ChangeContext,
    private readonly writer: RecordWriter,
    private readonly locked: ReadonlySet<string>,
  ) {
    this.judge = new TreeJudge(context.guard);
    this.pace = pacer(context.signal);
  }

  /** A system error is said to be about the target, if there is just one. */
  static async run<Result>(
    context: ChangeContext,
    targets: readonly CheckedPath[],
    body: (transaction: Transaction) => Promise<Result>,
  ): Promise<Result> {
    const reals = targets.map((target) => target.real);
    const writer = await lockPaths(context, reals.map(lockFor));
    const transaction = new Transaction(context, writer, new Set(reals));
    let result: Result;
    try {
      result = await body(transaction);
    } catch (error) {
      const left = await finish(context.journal, writer);
      if (left)
        throw new ScopeError('conflict', `The change failed, and was not rolled back whole. ${left}. Tell the user.`);
      const isAboutTarget = targets.length === 1 && systemCode(error) !== undefined;
      throw isAboutTarget ? context.guard.toScopeError(error, targets[0]!) : toScopeError(error, 'One of the paths');
    }
    await finish(context.journal, writer);
    removeEmptyFolders(transaction.#emptied);
    return result;
  }

  /** The entry at a path, without what is below it. */
  scanTop(target: Writable): LiveEntry | undefined {
    return scanTop(CheckedPath.require('read', target));
  }

  /** All that is at and below a path. `admit` judges each entry before it is entered, and throws to stop. */
  scan(target: Readable | Replaceable, admit: (entry: LiveEntry) => void): Promise<Tree> {
    return scanTree(this.#held(target), this.pace, (entry) => {
      admit(entry);
      this.judge.requireJudged('read', target, entry);
    });
  }

  /** Whether two paths are spellings of one name, as they are on a file system that ignores case. */
  isSameEntry(one: CheckedPath, other: CheckedPath): boolean {
    return isSameEntry(one.real, other.real);
  }

  /** Makes a change, all or nothing. Gives its undo id, unless it is empty or too large to journal. */
  async commit({ summary, steps: planned, emptied = [], attachment }: PlannedChange): Promise<string | undefined> {
    const { context, writer } = this;
    const { guard } = context;
    const steps: RealStep[] = [];
    for (const step of planned) steps.push(await this.#check(step));
    const spelled = steps.map((step, index) => ({ ...step, spelled: planned[index]!.target.path }));
    await confirmProtected(context, summary, this.judge.questioned, spelled);
    if (steps.length === 0) return undefined;

    const created = steps.filter((step) => step.after.length > 0).map((step) => step.path);
    const folders = missingParents(created);
    for (const folder of [...folders, ...created]) refuseMissingRoot(guard, folder);
    for (const folder of folders) guard.silent.creatable(folder);
    refuseNewGitDirectory(guard, [...folders, ...created]);
    await context.announce(pathsOf({ steps }), () =>
      carryThrough(writer, { summary, steps, folders, attachment }, context, this.pace),
    );
    this.#emptied = emptied.map((folder) => CheckedPath.require('replace', folder));
    return writer.record.undoable ? writer.record.id : undefined;
  }

  /** A checked folder says nothing of what it holds, so a tool that forgot to judge an entry is stopped here. */
  async #check({ target, from, before, after }: Step): Promise<RealStep> {
    const [real, source] = [target, from].map(
      (each) => each && (CheckedPath.require('replace', each), this.#held(each)),
    );
    for (const [top, tree] of [[target, before], [target, after], ...(from ? [[from, after] as const] : [])] as const) {
      for (const entry of tree) {
        this.judge.requireJudged('write', top, entry);
        await this.pace();
      }
    }
    return { path: real!, from: source, before, after };
  }

  #held(target: CheckedPath): string {
    if (target instanceof CheckedPath && this.locked.has(target.real)) return target.real;
    throw new TypeError('a transaction was given a path that it has not locked');
  }
}

/** Two changes could each add part of a git directory, so such a name locks its whole folder. */
function lockFor(real: string): string {
  const components = componentsOf(real);
  const part = components.findIndex((name) => gitDirectoryParts.has(foldForDenial(name)));
  return part === -1 ? real : path.join(...components.slice(0, part));
}

/** The outermost first. */
function missingParents(reals: readonly string[]): string[] {
  const missing = new Set<string>();
  for (const real of reals) {
    for (let parent = path.dirname(real); !missing.has(parent) && !lstatOrNone(parent); parent = path.dirname(parent))
      missing.add(parent);
  }
  return [...missing].toSorted((a, b) => a.length - b.length);
}

/** Creating a root would put files on the disk below an empty mount point. */
function refuseMissingRoot({ policy }: Guard, real: string): void {
  if (policy.rootOf(real) && !policy.roots.some((root) => root.path === real)) return;
  throw new ScopeError(
    'file_not_found',
    'The root of this path is missing: is the drive plugged in? Ask the user to bring it back.',
  );
}

function refuseNewGitDirectory(guard: Guard, created: readonly string[]): void {
  const folded = new Set(created.map((each) => foldForDenial(each)));
  for (const real of created.filter((each) => gitDirectoryParts.has(foldForDenial(path.basename(each))))) {
    const sibling = (name: string): string => childOf(path.dirname(real), name);
    if (
      looksLikeGitDirectory(
        (name) => folded.has(foldForDenial(sibling(name))) || lstatOrNone(sibling(name)) !== undefined,
      )
    )
      throw guard.deny('write', real, gitDirectoryRule);
  }
}
