import { unlessFailing } from '../../base/errors.ts';
import { pacer } from '../../base/scheduling.ts';
import type { Guard } from '../../guard/guard.ts';
import type { FileChange } from '../../journal/checkpoint.ts';
import { chunksAt, drain } from '../../journal/entry.ts';
import { lstatOrNone } from '../../system/real-path.ts';

/** Notes in each file that a run wrote which ignored file it is a copy of, for an undo that finds that one gone. */
export async function markCopies(
  guard: Guard,
  changes: readonly FileChange[],
  ignored: Iterable<string>,
): Promise<void> {
  const written = changes.flatMap(({ after: [top] }) => (top && top.size > 0 ? top : []));
  const [sizes, pace] = [new Set(written.map(({ size }) => size)), pacer()];
  for (const real of written.length > 0 ? ignored : []) {
    await pace();
    const file =
      sizes.has(lstatOrNone(real)?.size ?? 0) && unlessFailing(() => guard.open(guard.silent.readable(real)));
    if (!file) continue;
    const hash = await drain(() => chunksAt(file, 0, file.size), pace).catch(() => undefined);
    file.close();
    for (const entry of written) if (entry.hash === hash) entry.copyOf = real;
  }
}
