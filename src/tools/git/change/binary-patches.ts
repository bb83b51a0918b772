// If the repository has the blob that a binary patch names as its result, git writes that one and ignores the patch's own
// data. So an id alone could copy any hidden file.
import { permissionDenied } from '../../../base/errors.ts';
import { withoutObjects } from '../../../repo/scratch.ts';
import type { Context } from '../context.ts';
import { isAnyForeign } from '../patch-input.ts';

/** Refuses a result that none of the paths ever had, unless the patch's own data makes it. */
export async function refuseBorrowedResults(
  context: Context,
  patch: Buffer,
  paths: readonly string[],
  cwd: string,
): Promise<void> {
  const { git, invocation } = context;
  const side = invocation.has('--reverse') ? 1 : 2;
  const parts = patch.toString('latin1').split(/(?<=\n)(?=diff --git )/);
  const binary = parts.filter((part) => /^GIT binary patch| differ\r?$/m.test(part)).join('');
  // Git takes only whole ids for a binary patch.
  const results = Array.from(binary.matchAll(/^index (\w{40,})\.\.(\w{40,})/gm), (match) => match[side]!);
  if (!(await isAnyForeign(context, results, paths))) return;
  const check = ['apply', '--check', ...invocation.only('-p', '--reverse', '--recount', '--unidiff-zero')];
  const { code } = await withoutObjects((options) =>
    git.run(check, { ...options, cwd, input: Buffer.from(binary, 'latin1') }),
  );
  if (code !== 0)
    throw permissionDenied(
      'A binary patch names a version that it does not hold, and that its path never had. Copy the file with the file tools.',
    );
}
