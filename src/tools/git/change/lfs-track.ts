import { invalidRequest } from '../../../base/errors.ts';
import { join, parentOf } from '../../../base/relative-paths.ts';
import { withIndexCopy } from '../../../repo/index-file.ts';
import { dropEntries } from '../../../repo/restore.ts';
import { entriesOf, pathOfEntry } from '../../../repo/snapshot.ts';
import type { Context, GitReply } from '../context.ts';
import { carryOut } from './carry-out.ts';
import { writeRefusal } from './write-refusal.ts';

/** `track` and `untrack`. */
export function lfsTrack(context: Context): Promise<GitReply> {
  const { invocation, git, scope, cwd, caller } = context;
  if (invocation.operands.some((pattern) => /[\n\r]/.test(pattern))) throw invalidRequest('A pattern is one line.');
  const attributes = join(scope.relative(cwd), '.gitattributes');
  // LFS would write through a link.
  caller.guard.writable(scope.absolute(attributes));
  // LFS touches each tracked file that matches, and makes it writable. So it gets an index without those that must stay.
  return withIndexCopy(git.repository, async (copy) => {
    const options = { environment: { GIT_INDEX_FILE: copy }, config: { 'core.splitIndex': 'false' } };
    const isReadOnly = (path: string): boolean => ((scope.stat(path)?.mode ?? 0) & 0o200) === 0;
    const left = entriesOf(await context.before!.snapshot).filter((entry) => {
      const path = pathOfEntry(entry);
      return (
        writeRefusal(scope, { path }) ||
        !scope.isPlainFolder(parentOf(path)) ||
        entry.startsWith('120000', 2) ||
        isReadOnly(path)
      );
    });
    await dropEntries(git, caller.guard.silent.executable(cwd), left, options);
    return carryOut(context, { args: [...invocation.argv(), ...invocation.operands], removes: [attributes], options });
  });
}
