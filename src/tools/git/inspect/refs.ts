import { notSupported } from '../../../base/errors.ts';
import { withSlashes } from '../../../base/paths.ts';
import type { Setting } from '../../../repo/config.ts';
import { withIndexCopy } from '../../../repo/index-file.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { isInClosedFile, namesClosedRemote, namesDeniedPath } from '../closed-settings.ts';
import type { Context } from '../context.ts';
import { listWorkTrees } from '../listings.ts';
import { maskCredentials } from '../quoting.ts';
import { pinRanges, requireCommits, resolveAtPath, splitAtPath, unknownRevision } from '../revisions.ts';
import { changesIn } from './submodules.ts';

/** For the commands whose output names no path, though perhaps a remote's URL. */
export async function printMasked(context: Context): Promise<GitOutput> {
  const { invocation } = context;
  if (invocation.command.operands?.includes('COMMIT')) await requireCommits(context, invocation.operands);
  const output = await context.print([...invocation.argv(), ...invocation.operands]);
  return { ...output, stdout: maskCredentials(output.stdout) };
}

export async function countObjects(context: Context): Promise<GitOutput> {
  const output = await printMasked(context);
  return { ...output, stdout: output.stdout.replace(/^alternate: .*\n/gm, '') };
}

/** `for-each-ref`, and the listing forms of `branch` and `tag`. */
export async function listRefs(context: Context): Promise<GitOutput> {
  const { invocation, caller } = context;
  // A tag can point at a blob, which `raw` would print.
  const atom = /(?:%\(|^-?)(?:v(?:ersion)?:)?\*?(raw|worktreepath)/m.exec(
    invocation.values('--format', '--sort').join('\n'),
  );
  if (atom) throw notSupported(`The field "${atom[1]}" is not offered. Leave it out.`);
  const isMasked = (setting: Setting): boolean =>
    /^(branch\..+\.(push)?remote|remote\.pushdefault)$/s.test(setting.key) &&
    (maskCredentials(setting.value) !== setting.value ||
      isInClosedFile(context, setting) ||
      namesClosedRemote(context, setting) ||
      namesDeniedPath(context, setting));
  if (
    invocation.values('--format', '--sort').join().includes('remotename') &&
    context.git.config.settings.some(isMasked)
  )
    throw notSupported('"remotename" would show a remote that this client may not read. Use config --get-regexp.');
  await requireCommits(
    context,
    invocation.values('--contains', '--no-contains', '--merged', '--no-merged', '--points-at'),
  );
  const form =
    invocation.name === 'for-each-ref' ? [] : [invocation.has('--show-current') ? '--show-current' : '--list'];
  const output = await context.print([invocation.name, ...form, ...invocation.argv().slice(1), ...invocation.operands]);
  // `branch -vv` names the folder of a branch that is checked out elsewhere.
  const stdout = output.stdout.replace(/^(\+ \S+ +[\da-f]+ )\((.*?)\) /gm, (line, start: string, folder: string) =>
    caller.guard.policy.visibilityOf(folder) === 'open' ? line : start,
  );
  return { ...output, stdout };
}

export async function describe(context: Context): Promise<GitOutput> {
  const { invocation, git, scope } = context;
  const commits = await requireCommits(context, invocation.operands);
  const args = [...invocation.argv(), ...commits];
  if (!invocation.has('--dirty') || commits.length > 0) return context.print(args);
  const { all, shown } = await changesIn(context, 'no');
  if (all.length > 0 && shown.length === 0) {
    scope.withheld = true;
    return context.print(invocation.argv('--dirty'));
  }
  // It refreshes the index whatever the setting for optional locks.
  return withIndexCopy(git.repository, (copy) =>
    context.print(args, { config: { 'core.splitIndex': 'false' }, environment: { GIT_INDEX_FILE: copy } }),
  );
}

export async function revParse(context: Context): Promise<GitOutput> {
  const { invocation } = context;
  const names: string[] = [];
  for (const operand of invocation.operands) {
    const atPath = splitAtPath(operand);
    // Git would go on to look for a file of that name, unless it is only to verify.
    if (!atPath && !(await pinRanges(context, [operand.replace(/\^\{tree\}$/, '')]))[0] && !invocation.has('--verify'))
      throw unknownRevision(operand);
    names.push(atPath ? (await resolveAtPath(context, atPath)).name : operand);
  }
  return context.print([...invocation.argv(), ...names]);
}

export async function worktreeList(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const [output, listed] = await Promise.all([context.print(invocation.argv()), listWorkTrees(context.git)]);
  const folders = listed.map(({ folder }) => folder);
  const isShown = folders.map((folder) => folder === scope.top || scope.policy.visibilityOf(folder) === 'open');
  scope.withheld ||= isShown.includes(false);
  const entries = output.stdout.split(invocation.has('--porcelain') ? /(?<=\n\n)/ : /(?<=\n)/);
  const kept = entries.filter((entry, index) => isShown[index] && entry.includes(withSlashes(folders[index]!)));
  return { ...output, stdout: kept.join('') };
}
