import path from 'node:path';
import { systemCode } from '../base/errors.ts';
import { below, withSlashes } from '../base/paths.ts';
import { parentOf } from '../base/relative-paths.ts';
import { pacer, type Pace } from '../base/scheduling.ts';
import { remove } from '../system/files.ts';
import { Flusher } from '../system/flusher.ts';
import { withStoredName } from '../system/letter-case.ts';
import { removeEmptyFolders } from '../system/mutations.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';
import { carryThrough, confirmIfTooLarge, finish } from './commit.ts';
import { drain, lacksXattrs, sizeOf, type LiveEntry, type Tree } from './entry.ts';
import { withContent, type PastChange } from './history.ts';
import { lockPaths } from './lock.ts';
import { missingParents } from './placement.ts';
import { readRecord, type RecordWriter } from './record.ts';
import { scanTree } from './scan.ts';
import { setAsideFiles } from './set-aside.ts';
import type { ChangeContext } from './transaction.ts';

export interface Coverage {
  /** For the history. */
  summary: string;
  /** Real paths to copy, existing or not, each with all that it holds. None lies below another. */
  copied: readonly string[];
  /** What other changes must wait for until the checkpoint ends. By default, `copied`. */
  locks?: readonly string[];
  /** The record's attachment until `record` gives another, and so that of a change that is cut short. */
  attachment?: unknown;
  /** Whether a change that is cut short leaves a record even if nothing was copied. */
  notesStart?: boolean;
  /** Whether a file that has only lost an extended attribute counts as changed. */
  mindsXattrs?: boolean;
}

/** What was at a real path when the checkpoint was taken. */
export interface Original {
  path: string;
  before: Tree;
  /** For `record`: where what is there now was renamed from. */
  from?: string;
}

/** A tree is empty where nothing was, or is. */
export interface FileChange extends Original {
  after: Tree;
}

/** File times come from a clock that lags by up to this much. */
const clockLagMs = 10;

/**
 * Stands around a writer that scopefs does not control: git, or a program. `Checkpoint.around` copies what could be
 * lost. Its body runs the writer, calls `compare`, may `putBack` some changes, and gives the rest to `record`.
 * If the process dies before that, the copies stay in the journal as a change that was cut short.
 *
 * It takes real paths, since it must also guard files that the client may not touch. So the caller decides what
 * to record and to name. Undo judges each path again.
 */
export class Checkpoint {
  /** False once the user has agreed to go on with more than the journal holds. Nothing is copied then. */
  isUndoable = true;
  #originals: Original[] = [];
  #missingFolders = new Set<string>();
  readonly #oldFolders = new Set<string>();
  #hasCompared = false;
  /** Set once a copied path has been skipped, since no other record will hold its old content. */
  #keepsCopies = false;
  readonly #takenMs = Date.now();

  private constructor(
    private readonly context: ChangeContext,
    private readonly summary: string,
    private readonly writer: RecordWriter,
    private readonly mindsXattrs: boolean,
  ) {}

  static async around<Result>(
    context: ChangeContext,
    { summary, copied, locks = copied, attachment, notesStart, mindsXattrs = false }: Coverage,
    body: (checkpoint: Checkpoint) => Promise<Result>,
  ): Promise<Result> {
    const checkpoint = new Checkpoint(context, summary, await lockPaths(context, locks), mindsXattrs);
    try {
      if (copied.length > 0 || attachment !== undefined || notesStart)
        await checkpoint.#copy([...new Set(copied.map(withStoredName))], attachment);
      return await body(checkpoint);
    } finally {
      await checkpoint.#release();
    }
  }

  /** What differs now, among the copied paths and some `others` whose old state the caller knows. None lies below another. */
  async compare(
    others: readonly Original[] = [],
    skips?: (real: string, error: unknown) => boolean,
  ): Promise<FileChange[]> {
    const pace = pacer();
    const changes: FileChange[] = [];
    const known = new Set([...this.#originals, ...others].map((each) => each.path));
    const isBehindLink = linkFinder();
    const originals = [
      ...this.#originals.filter((each) => !this.#isUntouched(each) || isBehindLink(each.path)),
      ...others,
    ];
    for (const original of originals) {
      // Where case is not minded, a name that has changed its case still leads to the file.
      const stored = withStoredName(original.path);
      if (!known.has(stored)) originals.push({ path: stored, before: [] });
      known.add(stored);
      let after: Tree;
      let isStripped: boolean;
      try {
        after = stored === original.path && !isBehindLink(stored) ? await scanOrNothing(stored, pace) : [];
        for (const entry of after) entry.hash = entry.content && (await drain(entry.content, pace));
        isStripped = this.mindsXattrs && after[0]?.type === 'file' && lacksXattrs(after[0], original.before[0] ?? {});
      } catch (error) {
        if (!skips?.(original.path, error)) throw error;
        this.#keepsCopies ||= this.#originals.includes(original);
        continue;
      }
      for (const entry of original.before) entry.hash ??= entry.content && (await drain(entry.content, pace));
      if (isStripped || !isSameTree(original.before, after)) changes.push({ ...original, after });
    }
    return outermostChanges(changes);
  }

  /** For a parent that was not there before, though it may be older: undo removes it with the last of its files. */
  noteNewFolder(real: string): void {
    this.#missingFolders.add(real);
  }

  /** For a parent that was there before, though it may have been made anew: undo leaves it. */
  noteOldFolder(real: string): void {
    this.#oldFolders.add(real);
  }

  /** Takes changes back, all or nothing. What that replaces is journalled as a change of its own, whose id it gives. */
  async putBack(changes: readonly FileChange[], attachment?: unknown): Promise<string | undefined> {
    if (changes.length === 0 && attachment === undefined) return undefined;
    const summary = `put back after ${this.summary}`;
    if (changes.length === 0) {
      const context = { ...this.context, signal: undefined };
      return Checkpoint.around(context, { summary, copied: [] }, (own) => own.record([], attachment));
    }
    const steps = changes.map(({ path: real, before, after }) => ({ path: real, before: after, after: before }));
    const folders = missingParents(steps.filter(({ after }) => after.length > 0).map((step) => step.path));
    const writer = await lockPaths({ ...this.context, signal: undefined }, []);
    try {
      const change = { summary, steps, folders, attachment };
      await carryThrough(writer, change, { ...this.context, signal: undefined, confirm: () => {} }, pacer());
    } finally {
      await finish(this.context.journal, writer);
    }
    removeEmptyFolders(this.#newFolders(changes));
    return writer.record.id;
  }

  /**
   * Makes one journal entry of the changes, and gives its undo id. `attachment` is any JSON, which undo hands to git.
   * With neither, there is no entry. Call it last, and for each change only once.
   */
  async record(changes: readonly FileChange[], attachment?: unknown): Promise<string | undefined> {
    this.#hasCompared = true;
    if (!this.isUndoable || (changes.length === 0 && attachment === undefined)) return undefined;
    const folders = this.#newFolders(changes);
    const isAsCopied =
      changes.length === this.#originals.length &&
      changes.every(({ before }, index) => before === this.#originals[index]!.before);
    const ending = { after: changes.map((change) => change.after), folders, attachment, done: true };
    if (isAsCopied) {
      if (!this.writer.record.before) await this.#write(this.writer, [], []);
      this.writer.append(ending);
      return this.writer.record.id;
    }
    // A record of its own, so that the copies of what did not change are not kept.
    const writer = await lockPaths({ ...this.context, signal: undefined }, []);
    try {
      await this.#write(writer, changes, folders);
      writer.append(ending);
    } catch (error) {
      this.#hasCompared = false;
      throw error;
    } finally {
      await finish(this.context.journal, writer);
    }
    return writer.record.id;
  }

  /** Saves old files, given by their real paths, outside the journal. Gives the folders that hold them. */
  setAside(files: ReadonlyMap<string, LiveEntry>): Promise<string[]> {
    return setAsideFiles(this.context, files, pacer());
  }

  async #copy(paths: readonly string[], attachment: unknown): Promise<void> {
    const { journal, signal, confirm } = this.context;
    const pace = pacer(signal);
    const scanned: Original[] = [];
    for (const real of paths) scanned.push({ path: real, before: await scanOrNothing(real, pace) });
    this.isUndoable = confirmIfTooLarge(bytesIn(scanned), this.summary, confirm);
    if (!this.isUndoable) return;
    this.#missingFolders = new Set(missingParents(paths));
    const stored = await this.#write(this.writer, scanned, [...this.#missingFolders], pace, attachment);
    if (paths.length === 0) return;
    const file = journal.activeFile(this.writer.record.id);
    const record = { ...readRecord(file, 2), file } as PastChange;
    this.#originals = paths.map((real, index) => ({ path: real, before: withContent(record, stored[index]!) }));
  }

  async #write(
    writer: RecordWriter,
    all: readonly Original[],
    folders: string[],
    pace = pacer(),
    attachment?: unknown,
  ): Promise<Tree[]> {
    const steps = all.map((each) => ({ path: each.path, from: each.from }));
    const contents = bytesIn(all);
    writer.append({ summary: this.summary, steps, folders, method: 'external', undoable: true, contents });
    const before: Tree[] = [];
    for (const each of all) before.push(await writer.store(each.before, pace));
    writer.append({ before, ...(attachment !== undefined && { attachment }) });
    if (contents === 0) return before;
    const flusher = new Flusher();
    await flusher.flushOpen(writer.file);
    await flusher.done();
    return before;
  }

  async #release(): Promise<void> {
    const { writer, context } = this;
    if (writer.record.done || !this.#hasCompared || this.#keepsCopies) await finish(context.journal, writer);
    else {
      writer.close();
      remove(context.journal.activeFile(writer.record.id));
    }
  }

  /**
   * No program can set a ctime back. One with no fraction comes from a clock that is too coarse to tell. The rename of a
   * folder changes none in it, so it must be the same file too.
   */
  #isUntouched({ path: real, before }: Original): boolean {
    const stats = before[0]?.type === 'file' ? lstatOrNone(real) : undefined;
    return (
      stats?.isFile() === true &&
      stats.ino === before[0]!.inode &&
      stats.ctimeMs % 1000 !== 0 &&
      stats.ctimeMs < this.#takenMs - 5 * clockLagMs &&
      Math.floor(stats.mtimeMs) === before[0]!.modifiedMs &&
      stats.size === before[0]!.size &&
      withStoredName(real) === real
    );
  }

  /** The parents that the writer has made, the outermost first. */
  #newFolders(changes: readonly FileChange[]): string[] {
    const copied = new Set(this.#originals.map((each) => each.path));
    const folders = new Set<string>();
    for (const { path: real } of changes.filter(({ before }) => before.length === 0)) {
      const isNew = (folder: string): boolean =>
        this.#missingFolders.has(folder) ||
        (!copied.has(real) &&
          !this.#oldFolders.has(folder) &&
          (lstatOrNone(folder)?.birthtimeMs ?? 0) > this.#takenMs - clockLagMs);
      for (let up = path.dirname(real); !folders.has(up) && isNew(up); up = path.dirname(up)) folders.add(up);
    }
    return [...folders].toSorted((a, b) => a.length - b.length);
  }
}

function bytesIn(originals: readonly Original[]): number {
  return originals.reduce((sum, { before }) => sum + sizeOf(before), 0);
}

/** Tells whether a link has taken the place of a folder above a path. What is reached through it is another path's. */
function linkFinder(): (real: string) => boolean {
  const known = new Map<string, boolean>();
  return function isBehindLink(real): boolean {
    const folder = path.dirname(real);
    if (folder !== real && !known.has(folder))
      known.set(folder, isBehindLink(folder) || lstatOrNone(folder)?.isSymbolicLink() === true);
    return known.get(folder) ?? false;
  };
}

/** The writer may put a file or a link where a folder was. Nothing is below that. */
async function scanOrNothing(real: string, pace: Pace): Promise<Tree> {
  await pace();
  try {
    return await scanTree(real, pace);
  } catch (error) {
    if (systemCode(error) === 'ENOTDIR' || realPath(path.dirname(real)) !== path.dirname(real)) return [];
    throw error;
  }
}

export function isSameTree(one: Tree, other: Tree): boolean {
  const essence = ({ path: inner, type, mode, hash, target }: LiveEntry): string =>
    JSON.stringify([inner, type, type === 'symlink' ? target : [mode, hash]]);
  const known = new Set(one.map(essence));
  return one.length === other.length && other.every((entry) => known.has(essence(entry)));
}

/** Where a file and a folder have swapped places, the changes below the folder become part of its own. */
function outermostChanges(changes: readonly FileChange[]): FileChange[] {
  const kept = new Map<string, FileChange>();
  for (const change of changes.toSorted((a, b) => a.path.length - b.path.length)) {
    let outer: FileChange | undefined;
    for (let up = change.path; !outer && up !== path.dirname(up); up = path.dirname(up)) outer = kept.get(up);
    if (!outer) kept.set(change.path, change);
    else if (change.before.length > 0) outer.before = withBelow(outer, change);
  }
  return changes.filter((change) => kept.get(change.path) === change);
}

/** The old tree of a folder, with that of a path below it. */
export function withBelow(outer: Original, inner: Original): Tree {
  const start = withSlashes(below(inner.path, outer.path));
  const folders: LiveEntry[] = [];
  for (let folder = start; folder !== '';) {
    folder = parentOf(folder);
    if (outer.before.some((entry) => entry.path === folder)) break;
    // Its mode was not seen, so it is the narrowest that works.
    folders.unshift({ path: folder, type: 'directory', mode: 0o700, size: 0 });
  }
  const moved = inner.before.map((entry) => ({ ...entry, path: entry.path === '' ? start : `${start}/${entry.path}` }));
  return [...outer.before, ...folders, ...moved];
}
