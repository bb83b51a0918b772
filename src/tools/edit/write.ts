import { notSupported, ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { requireVersion, versionOf } from '../../content/version.ts';
import type { Writable } from '../../guard/checked-path.ts';
import { bytesOf } from '../../journal/entry.ts';
import { Transaction, type ChangeContext } from '../../journal/transaction.ts';
import { platform } from '../../system/platform.ts';
import { requireChangeableArchive, type ArchiveContext } from '../archives.ts';
import { replacementFile, requireRewritable, versionOfEntry } from './rewrite.ts';
import { encode, endsOf, refuseTextForBinary, type WriteRequest } from './write-bytes.ts';

export interface Written {
  bytes_written: number;
  created: boolean;
  version: string;
  undo_id?: string;
  notes: string[];
}

export function writeFile(
  context: ChangeContext & ArchiveContext,
  target: Writable,
  request: WriteRequest,
): Promise<Written> {
  const { guard } = context;
  const { append = false, overwrite, executable, expected_version: expectedVersion } = request;
  const shown = guard.show(target.path);
  return Transaction.run(context, [target], async (transaction) => {
    const old = transaction.scanTop(target);
    if (old?.type === 'file' && !overwrite && !append && expectedVersion === undefined) {
      throw new ScopeError(
        'already_exists',
        `${shown} already exists. Use edit to change it, or pass \`overwrite\`: true to replace it.`,
      );
    }
    const { notes } = transaction;
    if (old) notes.push(...requireRewritable(shown, old));
    requireVersion(shown, expectedVersion, () => old && versionOfEntry(target, old));

    if (old && append) await requireChangeableArchive(context, target);
    const ends = old?.size ? guard.open(target).use(endsOf) : undefined;
    if (request.encoding !== 'base64') refuseTextForBinary(shown, target, request, ends);
    const bytes = encode(request, ends);
    const mode = modeWith(old?.mode ?? 0o666 & ~transaction.umaskAt(target), executable);
    if (append && old?.mode === mode && transaction.canAppendTo(target, old)) {
      const [tailAt, added] = [old.size, replacementFile(old, context.umask, () => [bytes], bytes.length)];
      const steps = [{ target, before: [transaction.tailOf(target, old, tailAt)], after: [added], tailAt }];
      const undo_id = await transaction.commit({ summary: `append to ${target.path}`, steps });
      const version = guard.open(target).use((file) =>
        versionOf(
          file.size,
          () => file.read(),
          () => file.stats,
        ),
      );
      return { bytes_written: bytes.length, created: false, version, undo_id, notes };
    }
    const kept = append ? old : undefined;
    // A small file's version is made from its content after the commit, when the old file is gone.
    const keptInMemory = kept && kept.size <= limits.hashedBytes ? [bytesOf(kept)] : undefined;
    const content = function* (): Iterable<Buffer> {
      if (kept) yield* keptInMemory ?? kept.content!();
      yield bytes;
    };
    const file = { ...replacementFile(old, context.umask, content, (kept?.size ?? 0) + bytes.length), mode };
    const undo_id = await transaction.commit({
      summary: `${kept ? 'append to' : 'write'} ${target.path}`,
      steps: [{ target, before: old ? [old] : [], after: [file] }],
    });
    notes.push(...notesOnMode(target, executable));
    return { bytes_written: bytes.length, created: !old, version: versionOfEntry(target, file), undo_id, notes };
  });
}

/** A file with another name is replaced by a copy, so that the other does not change too. */
export function setExecutable(
  context: ChangeContext,
  target: Writable,
  executable: boolean,
  expectedVersion: string | undefined,
): Promise<Written> {
  const { guard } = context;
  const shown = guard.show(target.path);
  if (platform.isWindows)
    throw notSupported('Windows has no executable bit. To record one in git, run `git add --chmod=+x` on the file.');
  return Transaction.run(context, [target], async (transaction) => {
    const scanned = transaction.scanTop(target);
    if (!scanned) throw guard.notFound(target);
    const mayBeGrowing = scanned.type === 'file' && Date.now() - scanned.modifiedMs! < 10 * SECOND;
    const old = mayBeGrowing ? await transaction.allowingAppends(target, scanned) : scanned;
    const isSet = old.type === 'file' && modeWith(old.mode, executable) === old.mode;
    const notes = isSet ? [] : requireRewritable(shown, old);
    requireVersion(shown, expectedVersion, () => versionOfEntry(target, old));
    const inMemory = old.size <= limits.hashedBytes ? [bytesOf(old)] : undefined;
    // The transaction knows by the one function that the content stays.
    if (inMemory) old.content = () => inMemory;
    const copy = replacementFile(old, context.umask, old.content!, old.size);
    const file = { ...copy, mode: modeWith(old.mode, executable), modifiedMs: old.modifiedMs, sparse: old.sparse };
    const undo_id = await transaction.commit({
      summary: `make ${target.path} ${executable ? '' : 'not '}executable`,
      steps: isSet ? [] : [{ target, before: [old], after: [file] }],
    });
    transaction.notes.push(...notes, ...notesOnMode(target, executable));
    return {
      bytes_written: 0,
      created: false,
      version: versionOfEntry(target, file),
      undo_id,
      notes: transaction.notes,
    };
  });
}

/** Those who may read a file may run it. What newly runs does so with no set-id bit. */
function modeWith(mode: number, executable: boolean | undefined): number {
  if (executable === undefined || platform.isWindows) return mode;
  if (!executable) return mode & ~0o111;
  return mode & 0o100 ? mode : (mode & 0o777) | 0o100 | ((mode & 0o044) >> 2);
}

function notesOnMode(target: Writable, executable: boolean | undefined): string[] {
  const holds = executable === undefined || ((target.stat()?.mode ?? 0) & 0o100) > 0 === executable;
  return holds ? [] : ['This disk keeps no executable bit, so `executable` had no effect.'];
}
