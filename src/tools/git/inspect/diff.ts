import path from 'node:path';
import { invalidRequest, notSupported } from '../../../base/errors.ts';
import { withIndexCopy } from '../../../repo/index-file.ts';
import { emptyObject } from '../../../repo/objects.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import { rawFormat } from '../listings.ts';
import { exactly, narrowedTo, repositoryPath, withoutHidden } from '../pathspecs.ts';
import { findCommits, requireCommits, resolveAtPath, splitAtPath, splitOperands, stashName } from '../revisions.ts';
import { hidingDirt } from './submodules.ts';

/** Keeps git from handing a diff to a program that the repository names. */
export function builtInDiff({ git }: Context): string[] {
  return ['--no-ext-diff', ...(git.programs.some((program) => program.purpose === 'display') ? ['--no-textconv'] : [])];
}

export async function diff(context: Context): Promise<GitOutput> {
  const { invocation } = context;
  const namesBlob = (operand: string): boolean =>
    /^[^:]|^:\d:/.test(operand) && !!splitAtPath(operand) && !context.scope.stat(operand);
  if (invocation.has('--no-index') || invocation.operands.some(namesBlob)) return diffFiles(context);
  const { revisions, pathspecs } = await splitOperands(context);
  return printDiff(context, context.invocation.argv().slice(1), revisions, pathspecs);
}

/** Two files, each on the disk or given as `REV:path`. */
async function diffFiles(context: Context): Promise<GitOutput> {
  const { invocation, caller, cwd } = context;
  const usage = invalidRequest(
    'Name two files, each as a path or as REV:path. For folders, write: git diff A B -- FOLDER',
  );
  if (invocation.allOperands.length !== 2) throw usage;
  const [blobs, files]: [string[], string[]] = [[], []];
  for (const operand of invocation.allOperands) {
    const atPath = invocation.has('--no-index') ? undefined : splitAtPath(operand);
    const object = atPath && (await resolveAtPath(context, atPath));
    if (object && (object.type !== 'blob' || files.length > 0)) throw usage;
    if (object) blobs.push(object.name);
    else if (operand === '/dev/null') files.push(operand);
    else {
      const file = caller.guard.entry('read', path.resolve(cwd, operand));
      if (!file.stat()) throw caller.guard.notFound(file);
      if (file.stat()?.isDirectory()) throw usage;
      const relative = blobs.length > 0 ? repositoryPath(context, file.real) : undefined;
      if (relative !== undefined) context.scope.requireFile(relative);
      files.push(
        relative === undefined ? `./${path.relative(cwd, file.real)}`.replace(/^\.\/(?!-$)/, '') : exactly(relative),
      );
    }
  }
  return context.print([...invocation.argv(), ...builtInDiff(context), ...blobs, '--', ...files]);
}

export async function stashShow(context: Context): Promise<GitOutput> {
  const { invocation, git } = context;
  const [stash] = await requireCommits(context, [stashName(invocation)]);
  const byDefault = git.config.isOn('stash.showpatch') ? ['--stat', '--patch'] : ['--stat'];
  const given = invocation.argv('--include-untracked').slice(2);
  const flags = given.length > 0 ? given : byDefault;
  const tracked = await printDiff(context, flags, [`${stash}^`, stash!], []);
  const [untracked] = invocation.has('--include-untracked') ? await findCommits(context, [`${stash}^3`]) : [];
  if (!untracked) return tracked;
  const added = await printDiff(context, flags, [emptyObject(git, 'tree'), untracked], []);
  return { ...tracked, stdout: tracked.stdout + added.stdout };
}

async function printDiff(
  context: Context,
  flags: string[],
  revisions: string[],
  pathspecs: string[],
): Promise<GitOutput> {
  const { git, invocation, scope, cwd } = context;
  if (
    revisions.length > 2 ||
    revisions.some((revision) => revision.endsWith('^@')) ||
    (revisions[1] && /\.\.|\^[!-]/.test(revisions.join()))
  )
    throw notSupported('git diff compares two states at most. For a merge, use show.');
  const sides = [...invocation.only('--cached', '--merge-base'), ...revisions];
  const onDisk = !invocation.has('--cached') && revisions.length < 2 && !/\.\.|\^[!-]/.test(revisions.join());
  const listing = ['diff', ...rawFormat.slice(1), '--name-only', ...sides, '--', ...pathspecs];
  const changed = [...new Set(await git.records(listing, { cwd }))];
  const admitted = changed.filter((name) => (onDisk ? scope.admitsOnDisk(name) : scope.admits(name)));
  scope.withheld ||= admitted.length < changed.length;

  const args = ['diff', ...flags, ...builtInDiff(context), ...revisions, '--'];
  if (revisions.length === 2 || /\.\./.test(revisions.join()))
    return context.print([...args, ...withoutHidden(context, pathspecs, changed)]);
  const narrowed = [...args, ...narrowedTo(context, admitted, pathspecs, changed)];
  const isPlainPatch = invocation.flags.length === 0;
  const config = onDisk ? await hidingDirt(context, admitted) : {};
  if (!onDisk || admitted.length === 0 || isPlainPatch) return context.print(narrowed, { config });
  // Git leaves out the files that were only touched just when it may also rewrite the index.
  return withIndexCopy(git.repository, (copy) =>
    context.print(narrowed, {
      config: { ...config, 'diff.autoRefreshIndex': 'true', 'core.splitIndex': 'false' },
      environment: { GIT_INDEX_FILE: copy },
    }),
  );
}
