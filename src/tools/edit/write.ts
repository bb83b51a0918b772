import { ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { requireVersion, versionOf } from '../../content/version.ts';
import type { Writable } from '../../guard/checked-path.ts';
import { bytesOf } from '../../journal/entry.ts';
import { Transaction, type ChangeContext } from '../../journal/transaction.ts';
import { replacementFile, requireRewritable, versionOfEntry } from './rewrite.ts';
import { encode, endsOf, refuseTextForBinary, type WriteRequest } from './write-bytes.ts';

export interface Written {
  bytes_written: number;
  created: boolean;
  version: string;
  undo_id?: string;
  notes: string[];
}

export function writeFile(context: ChangeContext, target: Writable, request: WriteRequest): Promise<Written> {
  const { guard } = context;
  const { append = false, overwrite, expected_version: expectedVersion } = request;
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

    const ends = old?.size ? guard.open(target).use(endsOf) : undefined;
    if (request.encoding !== 'base64') refuseTextForBinary(shown, target, request, ends);
    const bytes = encode(request, ends);
    if (append && old && transaction.canAppendTo(target, old)) {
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
    const file = replacementFile(old, context.umask, content, (kept?.size ?? 0) + bytes.length);
    const undo_id = await transaction.commit({
      summary: `${kept ? 'append to' : 'write'} ${target.path}`,
      steps: [{ target, before: old ? [old] : [], after: [file] }],
    });
    return { bytes_written: bytes.length, created: !old, version: versionOfEntry(target, file), undo_id, notes };
  });
}
