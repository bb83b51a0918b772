import path from 'node:path';
import { fastPath } from '../../../base/fast-path.ts';
import { isOff } from '../../../repo/config.ts';
import { indexStamp } from '../../../repo/index-file.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { pathsOf, statusEntries, type StatusEntry } from '../listings.ts';
import { checkPathspecs, narrowedTo } from '../pathspecs.ts';
import { quote } from '../quoting.ts';
import { namesInStatus, withoutModifiedContent, withUntracked } from './status-text.ts';
import { findHiddenDirt, settingsThatHide } from './submodules.ts';
import { untrackedFromCatalog } from './untracked.ts';

/**
 * Comparing the tracked files is half of git's time, and the walk for untracked ones the other half. So git is run
 * once where its output can be judged as it is, and without the walk where the catalog can stand in for that.
 */
export async function status(context: Context): Promise<GitOutput> {
  const { invocation, scope } = context;
  const pathspecs = invocation.allOperands;
  checkPathspecs(context, pathspecs);
  const atOnce = hasUsualForm(context) && (await fastPath('status-once', () => printOnce(context)));
  if (atOnce) return atOnce;

  const flags = invocation.only('--untracked-files', '--ignored', '--ignore-submodules');
  const entries = await statusEntries(context, flags, pathspecs);
  const paths = pathsOf(entries);
  const edited = pathsOf(entries.filter(({ staged }) => !/[?!]/.test(staged))).filter((name) => scope.isSecret(name));
  if (edited.length > 0)
    context.notes.push(
      `Changed, but left out as protected: ${scope.list(edited)}. They can stop a switch, merge or stash. ${scope.howToUnprotect}`,
    );
  const admitted = paths.filter((name) => scope.admitsEntry(name));
  scope.withheld ||= admitted.length < paths.length;
  const output = await printAdmitted(context, admitted, paths);
  if (!entries.some((entry) => isUnmerged(entry) && scope.refusal(entry.path))) return output;
  context.notes.push(
    'A conflict that this client may not read is unresolved. Nothing can be committed until the user resolves it.',
  );
  return { ...output, stdout: output.stdout.replace(allResolved, '') };
}

async function printAdmitted(
  context: Context,
  admitted: readonly string[],
  met: readonly string[],
): Promise<GitOutput> {
  const { invocation } = context;
  const dirt = await findHiddenDirt(context, admitted);
  // No setting hides a submodule's changed files but not its untracked ones.
  const reworded = hasUsualForm(context) ? dirt.filter(({ shown }) => shown === 'untracked') : [];
  const config = await settingsThatHide(
    context,
    dirt.filter((each) => !reworded.includes(each)),
  );
  // The flag would overrule the settings.
  const isOverruled =
    Object.keys(config).length > 0 && /^(none|untracked)$/.test(invocation.value('--ignore-submodules') ?? '');
  const args = [...invocation.argv(), ...(isOverruled ? ['--ignore-submodules=dirty'] : [])];
  const output = await context.print([...args, '--', ...narrowedTo(context, admitted, invocation.allOperands, met)], {
    config,
  });
  return { ...output, stdout: withoutModifiedContent(context, output.stdout, pathsOf(reworded)) };
}

const isUnmerged = ({ staged, unstaged }: StatusEntry): boolean => /U|AA|DD/.test(staged + unstaged);

/** What git says when it sees no conflict among the paths that it is given. */
const allResolved =
  /^(# )?(All conflicts fixed but | {2}\((all conflicts fixed: |use "git commit" to conclude )|nothing to commit).*\n/gm;

/** Whether git will print the long or the short format, as `status-text.ts` knows them. */
function hasUsualForm({ invocation, git }: Context): boolean {
  const isReshaped = git.config.settings.some(({ key }) =>
    /^(status\.|column\.(ui|status)$|advice\.statushints$)/.test(key),
  );
  const formats = invocation.only('--short', '--long', '--porcelain');
  return !isReshaped && !invocation.has('-z', '--show-stash') && formats.length < 2 && !/2/.test(formats.join());
}

/** Gives nothing if the output names a path that the client may not read. */
async function printOnce(context: Context): Promise<GitOutput | undefined> {
  const { invocation, scope, git, cwd } = context;
  const isShort = invocation.has('--short', '--porcelain');
  const base = invocation.has('--porcelain') ? '' : scope.relative(cwd);
  const isAdmitted = async ({ stdout, truncated, code }: GitOutput): Promise<boolean> => {
    if (code !== 0 || truncated) return false;
    const names = namesInStatus(stdout, isShort).map((name) => path.posix.join(base, name));
    return names.every((name) => scope.admitsEntry(name)) && (await findHiddenDirt(context, names)).length === 0;
  };

  const mode = invocation.value('--untracked-files') ?? 'normal';
  const walksAll = invocation.allOperands.length === 0 && !invocation.has('--ignored') && /^(normal|all|)$/.test(mode);
  const stamp = indexStamp(git.repository);
  const findUntracked =
    walksAll && (await fastPath('untracked-from-catalog', () => untrackedFromCatalog(context, mode !== 'normal')));
  if (!findUntracked) {
    const output = await context.print([...invocation.argv(), '--', ...invocation.allOperands]);
    return (await isAdmitted(output)) ? output : undefined;
  }

  const [output, untracked] = await Promise.all([
    context.print([...invocation.argv(), '--untracked-files=no']),
    findUntracked(),
  ]);
  if (!untracked || !(await isAdmitted(output)) || stamp !== indexStamp(git.repository)) return undefined;
  const admitted = untracked.filter((name) => scope.admitsEntry(name));
  scope.withheld ||= admitted.length < untracked.length;
  const style = { spaces: isShort, nonAscii: !isOff(git.config.get('core.quotepath') ?? 'true') };
  const shown = admitted.map((name) => {
    const relative = path.posix.relative(`/${base}`, `/${name}`) || '.';
    return quote(name.endsWith('/') ? `${relative}/` : relative, style);
  });
  const stdout = withUntracked(output.stdout, shown, isShort);
  return stdout === undefined ? undefined : { ...output, stdout };
}
