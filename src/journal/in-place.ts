// Changing a file so that it stays the same file: its attributes, open handles and bind mounts all survive.
import { unlessFailing, unlessMissing } from '../base/errors.ts';
import { limits, MiB } from '../base/limits.ts';
import type { Pace } from '../base/scheduling.ts';
import { stampOf } from '../base/stamp.ts';
import { storedFormatOf } from '../content/formats/index.ts';
import { setAttributes } from '../system/attributes.ts';
import { openForWriting, openVerified, startOf } from '../system/descriptor.ts';
import { FileHandle } from '../system/file-handle.ts';
import { Flusher } from '../system/flusher.ts';
import { isInUse, requireNotHeld, wouldChangeAcl } from '../system/hidden-acls.ts';
import { mayWrite } from '../system/mutations.ts';
import { platform } from '../system/platform.ts';
import { restoreSetId, setIdBits } from '../system/set-id.ts';
import { hasCapabilities } from '../system/xattrs.ts';
import {
  bytesOf,
  changedMeanwhile,
  chunksAt,
  drain,
  lacksXattrs,
  matchesRecord,
  type LiveEntry,
  type StoredEntry,
  type Tree,
} from './entry.ts';
import type { JournalRecord, PlannedStep } from './record.ts';
import { reachable } from './steps.ts';

/** Some bytes of an open file. */
export interface Span {
  file: FileHandle;
  start: number;
  size: number;
}

/** One step in place, with its old and new bytes as the record holds them. */
export interface Rewrite {
  real: string;
  tailAt?: number;
  old: Span;
  fresh: Span;
  /** Set if the step changes the mode. */
  modes?: { old: number; fresh: number };
  /** Whether it changes nothing else. */
  isModeOnly: boolean;
  /** The old setuid and setgid bits, which a write may clear. */
  setId: number;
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

/** Opens the file of a step, if it is still as it was scanned. Others may have appended, if the step does too. */
export function openUnchanged(rewrite: Rewrite, scanned: LiveEntry): FileHandle {
  const file = unlessMissing(() =>
    rewrite.isModeOnly
      ? openVerified(rewrite.real)
      : openForWriting(rewrite.real, isAppend(rewrite) ? 'append' : undefined),
  );
  if (!file) throw changedMeanwhile();
  try {
    const { stats } = file;
    const isSame = isAppend(rewrite) ? stats.ino === scanned.inode : stampOf(stats, 'across renames') === scanned.stamp;
    if (!isSame || stats.nlink !== 1) throw changedMeanwhile();
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}

/** Gives the offset at which the new bytes start. */
export async function applyRewrite(file: FileHandle, rewrite: Rewrite, pace: Pace): Promise<number> {
  const { mode } = file.stats;
  const start = await writeFresh(file, rewrite, pace).finally(() => restoreSetId(file, mode));
  if (rewrite.modes) setAttributes(file, { mode: rewrite.modes.fresh });
  return start;
}

async function writeFresh(file: FileHandle, rewrite: Rewrite, pace: Pace): Promise<number> {
  const { real, tailAt = 0, old, fresh } = rewrite;
  if (!isAppend(rewrite)) {
    if (!rewrite.isModeOnly) await overwrite(real, { file, start: tailAt, size: old.size }, fresh, pace);
    return tailAt;
  }
  // In one write, so that no other program's line lands within it.
  const bytes = bytesAt(fresh, 0, fresh.size);
  const sizeBefore = file.size;
  file.write(bytes);
  const added = file.statNow().size - sizeBefore;
  return sizeBefore + (added === bytes.length ? 0 : Math.max(0, reopened(file).read(sizeBefore).indexOf(bytes)));
}

/** Turns the end of a file into other bytes, writing from the first that differs. */
async function overwrite(real: string, present: Span, wanted: Span, pace: Pace): Promise<void> {
  const { file, start } = present;
  if (wanted.size > present.size) await grow(real, present, wanted, pace);
  const shared = Math.min(present.size, wanted.size);
  for (let at = 0; at < shared; at += MiB) {
    const length = Math.min(MiB, shared - at);
    const [from, to] = [bytesAt(present, at, length), bytesAt(wanted, at, length)];
    if (!from.equals(to)) {
      let first = 0;
      while (from[first] === to[first]) first++;
      file.writeAt(start + at + first, to.subarray(first));
    }
    await pace();
  }
  if (wanted.size >= present.size) return;
  if (file.statNow().size !== start + present.size) throw changedMeanwhile();
  file.truncate(start + wanted.size);
}

/** The real tail goes first, so that a full disk fails before any old byte is gone. Appended, it covers no one's line. */
async function grow(real: string, present: Span, wanted: Span, pace: Pace): Promise<void> {
  const file = openForWriting(real, 'append');
  try {
    if (file.stats.ino !== present.file.stats.ino) throw changedMeanwhile();
    for (let at = present.size; at < wanted.size; at += MiB) {
      const chunk = bytesAt(wanted, at, Math.min(MiB, wanted.size - at));
      file.write(chunk);
      const { size } = file.statNow();
      // A line that came just after the whole tail is where it would have been anyway.
      const isWhole = (): boolean =>
        at + chunk.length === wanted.size &&
        reopened(file)
          .read(present.start + at, chunk.length)
          .equals(chunk);
      if (size !== present.start + at + chunk.length && !isWhole()) {
        const start = size - chunk.length;
        if (start >= 0 && reopened(file).read(start).equals(chunk)) present.file.truncate(start);
        throw changedMeanwhile();
      }
      await pace();
    }
  } finally {
    file.close();
  }
}

/** How far a step got. `torn`: each byte is the old or the new one. `foreign`: another program has been there. */
export async function stateOf(rewrite: Rewrite, pace: Pace): Promise<'old' | 'new' | 'torn' | 'foreign'> {
  const { real, tailAt = 0, old, fresh, modes, setId } = rewrite;
  const stats = reachable(real);
  if (!stats?.isFile()) return 'foreign';
  const hasNewMode = (stats.mode & 0o7777) === modes?.fresh;
  if (rewrite.isModeOnly) return hasNewMode ? 'new' : 'old';
  const file = openVerified(real);
  try {
    const size = ownSize(file, rewrite);
    if (size < Math.min(old.size, fresh.size) || size > Math.max(old.size, fresh.size)) return 'foreign';
    const hasSetId = (stats.mode & setId) === setId;
    let isOld = size === old.size && !hasNewMode && hasSetId;
    let isNew = size === fresh.size && (modes ? hasNewMode : hasSetId);
    for (let at = 0; at < size; at += MiB) {
      const found = file.read(tailAt + at, Math.min(MiB, size - at));
      const [a, b] = [old, fresh].map((span) => bytesAt(span, at, Math.min(found.length, span.size - at))) as [
        Buffer,
        Buffer,
      ];
      const [hasOld, hasNew] = [found.equals(a), found.equals(b)];
      if (!hasOld && !hasNew && found.some((byte, index) => byte !== a[index] && byte !== b[index])) return 'foreign';
      isOld &&= hasOld;
      isNew &&= hasNew;
      await pace();
    }
    // A file grows before any old byte is touched, so without its new tail it cannot be torn.
    const lacksTail = fresh.size > old.size && size < file.size - tailAt;
    return isNew ? 'new' : isOld ? 'old' : lacksTail ? 'foreign' : 'torn';
  } finally {
    file.close();
  }
}

/** The size of a step's part of the file, without what another program has appended to the old content. */
function ownSize(file: FileHandle, { tailAt = 0, old, fresh }: Rewrite): number {
  const size = file.size - tailAt;
  if (size <= old.size || fresh.size <= old.size) return Math.min(size, old.size);
  const added = file.read(tailAt + old.size, 2 * MiB);
  return added.includes(bytesAt(fresh, old.size, Math.min(MiB, added.length, fresh.size - old.size))) ? size : old.size;
}

/** Takes back a step, however far it got, and may be cut short and run again. False if another program has been there. */
export async function rollBackRewrite(rewrite: Rewrite, pace: Pace): Promise<boolean> {
  const state = await stateOf(rewrite, pace);
  if (state === 'old' || state === 'foreign') return state === 'old';
  const { real, tailAt = 0, old, modes, setId } = rewrite;
  const file = rewrite.isModeOnly ? openVerified(real) : openForWriting(real);
  const flusher = new Flusher();
  try {
    if (file.stats.nlink !== 1) return false;
    if (modes) setAttributes(file, { mode: modes.old });
    if (!rewrite.isModeOnly) await overwrite(real, { file, start: tailAt, size: ownSize(file, rewrite) }, old, pace);
  } finally {
    if (file.stats.nlink === 1) restoreSetId(file, setId);
    await flusher.flush(file);
    await flusher.done();
  }
  return true;
}

/** The old bytes of a step, as a private file. */
export function savedCopyOf({ old: { file, start, size } }: Rewrite): LiveEntry {
  return { path: '', type: 'file', mode: 0o600, size, content: () => chunksAt(file, start, size) };
}

function bytesAt({ file, start }: Span, offset: number, length: number): Buffer {
  const bytes = file.read(start + offset, length);
  if (bytes.length < length) throw changedMeanwhile();
  return bytes;
}

/** A handle reads up to the size that it first saw. */
function reopened(file: FileHandle): FileHandle {
  return new FileHandle(file.fd);
}
