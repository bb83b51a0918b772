// Changing a file so that it stays the same file: its attributes, open handles and bind mounts all survive.
import { unlessFailing, unlessMissing } from '../base/errors.ts';
import { limits, MiB } from '../base/limits.ts';
import type { Pace } from '../base/scheduling.ts';
import { stampOf } from '../base/stamp.ts';
import { storedFormatOf } from '../content/formats/index.ts';
import { setAttributes } from '../system/attributes.ts';
import { openForWriting, openVerified, startOf } from '../system/descriptor.ts';
import type { FileHandle } from '../system/file-handle.ts';
import { Flusher } from '../system/flusher.ts';
import { isInUse, requireNotHeld, wouldChangeAcl } from '../system/hidden-acls.ts';
import { mayWrite } from '../system/mutations.ts';
import { platform } from '../system/platform.ts';
import { restoreSetId, setIdBits } from '../system/set-id.ts';
import { hasCapabilities } from '../system/xattrs.ts';
import {
  bytesOf,
  ChangedMeanwhile,
  changedMeanwhile,
  chunksAt,
  drain,
  lacksXattrs,
  matchesRecord,
  type LiveEntry,
  type StoredEntry,
  type Tree,
} from './entry.ts';
import {
  agree,
  bytesAt,
  mostMoved,
  overwrite,
  spanFrom,
  spliced,
  waitForPause,
  type Bytes,
  type Extent,
  type Span,
} from './overwrite.ts';
import type { JournalRecord, PlannedStep } from './record.ts';
import { reachable } from './steps.ts';

/** One step in place, with its old and new bytes as the record holds them. */
export interface Rewrite {
  real: string;
  inode?: number;
  tailAt?: number;
  old: Span;
  fresh: Span;
  /** Set if the step changes the mode. */
  modes?: { old: number; fresh: number };
  /** Whether it changes nothing else. */
  isModeOnly: boolean;
  /** The old setuid and setgid bits, which a write may clear. */
  setId: number;
  /** Known only to the process that has begun the step. Recovery must judge by the bytes. */
  extent?: Extent;
}

/** A shell reads a script as it goes, from the offset that it has reached. */
const scriptName = /\.(sh|bash|zsh|ksh|dash|fish|csh|command|bat|cmd)$/i;

/**
 * Whether the file has no other name, which may be out of scope or in a package store, and can be opened to write. A write
 * would also take its capabilities, which only the record of a replaced file holds.
 */
export function canAppendTo(real: string, { type, hardLinks, mode, uid }: LiveEntry): boolean {
  if (type !== 'file' || hardLinks !== 1) return false;
  return (uid === process.getuid?.() ? (mode & 0o200) !== 0 : mayWrite(real)) && !hasCapabilities(real);
}

/**
 * Whether only the bytes and the execute bits of a file change, and it can stay. A program may be running or mapping any
 * but an ordinary text file, so such a file stays only for its ACL, and if no program has it open.
 */
export function canRewrite(real: string, [old]: Tree, [fresh]: Tree, name = real): boolean {
  if (!old || fresh?.type !== 'file' || fresh.modifiedMs !== undefined) return false;
  if (fresh.mode !== old.mode && ((fresh.mode ^ old.mode) & ~0o111 || !isOwnToChmod(old, fresh))) return false;
  // A program that replaced the file may have dropped attributes, which a write in place would not bring back.
  if (lacksXattrs(old, fresh)) return false;
  return canAppendTo(real, old) && (isPlainText(real, old, name) || (wouldChangeAcl(real) !== false && !isInUse(real)));
}

export async function staysInPlace(
  { path: real, from, before, after, tailAt }: PlannedStep & Record<'before' | 'after', Tree>,
  pace: Pace,
): Promise<boolean> {
  if (tailAt !== undefined) return true;
  return from === undefined && ((await willRewrite(real, before, after)) || canChangeMode(before, after, pace));
}

/** `canRewrite`, for a step that would otherwise replace the file. */
async function willRewrite(real: string, before: Tree, after: Tree): Promise<boolean> {
  if (canRewrite(real, before, after)) return true;
  if (!platform.isWindows || !before[0] || after[0]?.type !== 'file' || !canAppendTo(real, before[0])) return false;
  await requireNotHeld(real);
  return canRewrite(real, before, after);
}

function isPlainText(real: string, old: LiveEntry, name: string): boolean {
  if ((old.mode & 0o111) !== 0 || scriptName.test(name)) return false;
  // An edit has a small file's content in memory.
  const start = (old.size <= MiB && unlessFailing(() => bytesOf(old))) || startOf(real, limits.sniffedBytes);

  return start.toString('latin1', 0, 2) !== '#!' && storedFormatOf(name, start).kind === 'text';
}

export function isOwnToChmod(old: LiveEntry, fresh: LiveEntry): boolean {
  return old.hardLinks === 1 && old.uid === process.getuid?.() && fresh.uid === old.uid && fresh.gid === old.gid;
}

/** Whether only the mode of one's own file changes, so that a program which has it open can go on writing to it. */
export async function canChangeMode([old]: Tree, [fresh]: Tree, pace: Pace): Promise<boolean> {
  if (old?.type !== 'file' || fresh?.type !== 'file' || fresh.mode === old.mode) return false;
  if (!isOwnToChmod(old, fresh) || lacksXattrs(old, fresh)) return false;
  if (fresh.content === old.content) return true;
  if (fresh.size !== old.size) return false;
  return matchesRecord(
    [old],
    [{ ...fresh, mode: old.mode, hash: fresh.hash ?? (await drain(fresh.content!, pace)) }],
    pace,
  );
}

/** The steps in place of a record, by their index. `source` is the record's file, with all its contents written. */
export function rewritesOf(record: JournalRecord, source: FileHandle): (Rewrite | undefined)[] {
  const spanOf = ([entry]: Tree<StoredEntry>): Span => ({
    file: source,
    start: record.contentStart + entry!.stored!,
    size: entry!.size,
  });
  return record.steps!.map(({ path: real, inPlace, tailAt }, index) => {
    if (!inPlace) return undefined;
    const [before, after] = [record.before![index]!, record.after![index]!];
    const [old, fresh] = [before[0]!.mode, after[0]!.mode];
    return {
      real,
      inode: before[0]!.inode,
      tailAt,
      old: spanOf(before),
      fresh: spanOf(after),
      modes: old === fresh ? undefined : { old, fresh },
      isModeOnly: old !== fresh && before[0]!.hash === after[0]!.hash,
      setId: old & setIdBits,
    };
  });
}

export function isAppend({ tailAt, old }: Rewrite): boolean {
  return tailAt !== undefined && old.size === 0;
}

/** Opens the file of a step, if it is still as it was scanned. Others may have appended, if the step moves no byte. */
export function openUnchanged(rewrite: Rewrite, scanned: LiveEntry): FileHandle {
  const file = unlessMissing(() =>
    rewrite.isModeOnly
      ? openVerified(rewrite.real)
      : openForWriting(rewrite.real, isAppend(rewrite) ? 'append' : undefined),
  );
  if (!file) throw changedMeanwhile(rewrite.real);
  try {
    const { stats } = file;
    const mayHaveGrown = rewrite.isModeOnly && stats.size >= scanned.size && (stats.mode & 0o7777) === scanned.mode;
    const isSame =
      isAppend(rewrite) || mayHaveGrown
        ? stats.ino === scanned.inode
        : stampOf(stats, 'across renames') === scanned.stamp;
    if (!isSame || stats.nlink !== 1) throw changedMeanwhile(rewrite.real);
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}

/** Keeps in `extent` where the step's bytes lie, however far it gets. */
export async function applyRewrite(file: FileHandle, rewrite: Rewrite, extent: Extent, pace: Pace): Promise<void> {
  const { real, old, fresh, modes } = rewrite;
  const { mode } = file.stats;
  extent.written = 0;
  try {
    if (isAppend(rewrite)) {
      // In one write, so that no other program's line lands within it.
      extent.start = file.append(bytesAt(fresh, 0, fresh.size));
      extent.size = fresh.size;
    } else if (!rewrite.isModeOnly) {
      extent.size = old.size;
      await overwrite({ real, file, extent, saved: old, moves: 'to grow' }, fresh, pace);
    }
  } catch (error) {
    // Nobody knows whose bytes end the file now.
    if (error instanceof ChangedMeanwhile && extent.size === undefined) extent.written = undefined;
    throw error;
  } finally {
    restoreSetId(file, mode);
  }
  if (modes) setAttributes(file, { mode: modes.fresh });
}

/** How far a step got. `torn`: part of the way. `foreign`: another program has been there. */
export async function stateOf(rewrite: Rewrite, pace: Pace): Promise<'old' | 'new' | 'torn' | 'foreign'> {
  const { real, old, fresh, modes, setId } = rewrite;
  const stats = reachable(real);
  if (!stats?.isFile()) return 'foreign';
  const hasNewMode = (stats.mode & 0o7777) === modes?.fresh;
  if (rewrite.isModeOnly) return hasNewMode ? 'new' : 'old';
  const file = openVerified(real);
  try {
    const found = spanIn(file, rewrite);
    const { start, size } = found;
    const [smaller, larger] = fresh.size < old.size ? [fresh, old] : [old, fresh];
    const rest = file.size - start - size;
    if (size < smaller.size || size > larger.size || rest < 0) return 'foreign';
    // A program that writes at an offset of its own leaves a hole.
    if (size !== old.size && (rest > mostMoved || (size < old.size && file.read(start + size, 1)[0] === 0)))
      return 'foreign';
    const hasSetId = (stats.mode & setId) === setId;
    const isLike = async (span: Span): Promise<boolean> => size === span.size && agree(span, found, 0, pace);
    if ((modes ? hasNewMode : hasSetId) && (await isLike(fresh))) return 'new';
    if (!hasNewMode && hasSetId && (await isLike(old))) return 'old';
    // A file has its larger size whenever a byte is written over, so at any other it starts as the smaller content.
    const known = knownBytes(rewrite) ?? (size < larger.size ? spliced(larger, 0, smaller, smaller.size) : undefined);
    return (await (known ? agree(known, found, 0, pace) : isMixed(found, rewrite, pace))) ? 'torn' : 'foreign';
  } finally {
    file.close();
  }
}

/** What this process has left in a step's extent. */
function knownBytes({ old, fresh, extent }: Rewrite): Bytes | undefined {
  return extent?.written === undefined ? undefined : spliced(fresh, extent.written, old, old.size);
}

/** Whether each byte is the old or the new one. */
async function isMixed({ file, start, size }: Span, { old, fresh }: Rewrite, pace: Pace): Promise<boolean> {
  for (let at = 0; at < size; at += MiB) {
    const found = file.read(start + at, Math.min(MiB, size - at));
    const [a, b] = [old, fresh].map((span) => bytesAt(span, at, Math.min(found.length, span.size - at)));
    if (found.some((byte, index) => byte !== a![index] && byte !== b![index])) return false;
    await pace();
  }
  return true;
}

function spanIn(file: FileHandle, rewrite: Rewrite): Span {
  const { extent, tailAt = 0 } = rewrite;
  return { file, start: extent?.start ?? tailAt, size: extent?.size ?? ownSize(file, rewrite) };
}

/** A guess at the size of a step's part of the file, without what another program has appended to the old content. */
function ownSize(file: FileHandle, { tailAt = 0, old, fresh }: Rewrite): number {
  const size = file.size - tailAt;
  if (size <= old.size || fresh.size <= old.size) return Math.min(size, old.size);
  const added = file.read(tailAt + old.size, 2 * MiB);
  return added.includes(bytesAt(fresh, old.size, Math.min(MiB, added.length, fresh.size - old.size))) ? size : old.size;
}

/**
 * Takes back a step, however far it got, and may be cut short and run again. Gives the state that it found, and leaves a
 * `foreign` file alone. `isPassed`: a later step has been made, so this one was finished.
 *
 * Whose bytes a file holds can only be guessed. So unless they are exactly those that the step left, `save` gets them
 * first, and a wrong guess loses nothing. In recovery it gets even those, which a person may have written since.
 */
export async function rollBackRewrite(
  rewrite: Rewrite,
  {
    isPassed,
    isRecovery,
    save,
  }: { isPassed: boolean; isRecovery: boolean; save: (present: Span) => Promise<FileHandle> },
  pace: Pace,
): ReturnType<typeof stateOf> {
  const state = await stateOf(rewrite, pace);
  if (state === 'old' || state === 'foreign') return state;
  if (isRecovery && reachable(rewrite.real)?.ino !== rewrite.inode) return 'foreign';
  if (state === 'torn' && isPassed && !rewrite.extent) return 'foreign';
  const { real, old, fresh, modes, setId } = rewrite;
  const file = rewrite.isModeOnly ? openVerified(real) : openForWriting(real);
  const flusher = new Flusher();
  let copy: FileHandle | undefined;
  try {
    if (file.stats.nlink !== 1) return 'foreign';
    if (rewrite.isModeOnly) {
      setAttributes(file, { mode: modes!.old });
      return state;
    }
    const { start, size } = spanIn(file, rewrite);
    const hasRest = file.size > start + size;
    // If the step changed only the end, a save of the old text with another end looks just like an append.
    const isAmbiguous =
      size !== old.size && (await agree(old, { ...fresh, size: Math.min(old.size, fresh.size) }, 0, pace));
    if ((hasRest && isAmbiguous) || (state === 'new' && size !== fresh.size)) return 'foreign';
    const saveOnce = async (): Promise<FileHandle> => (copy ??= await save(spanFrom(file, start)));
    if (isRecovery) await saveOnce();
    const known = state === 'new' ? fresh : knownBytes(rewrite);
    const saved = known ?? { file: await saveOnce(), start: 0, size };
    if (!known && (await stateOf(rewrite, pace)) !== state) return 'foreign';
    if (hasRest && size > old.size) {
      // The copy takes time, so it comes before the pause.
      await saveOnce();
      if (!(await waitForPause(file))) return 'foreign';
    }
    if (modes) setAttributes(file, { mode: modes.old });
    const extent: Extent = { start, size, written: 0 };
    try {
      const moves = isAmbiguous ? 'never' : 'always';
      await overwrite({ real, file, extent, saved, moves, onAppended: saveOnce }, old, pace);
    } finally {
      if (rewrite.extent) Object.assign(rewrite.extent, { size: extent.size, written: undefined });
    }
    return state;
  } catch (error) {
    if (error instanceof ChangedMeanwhile) return 'foreign';
    throw error;
  } finally {
    unlessFailing(() => copy?.close());
    if (file.stats.nlink === 1) restoreSetId(file, setId);
    await flusher.flush(file);
    await flusher.done();
  }
}

/** Some bytes, as a private file. */
export function savedCopyOf({ file, start, size }: Span): LiveEntry {
  return { path: '', type: 'file', mode: 0o600, size, content: () => chunksAt(file, start, size) };
}
