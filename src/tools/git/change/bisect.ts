import { isAbsolute, posix } from 'node:path';
import { invalidRequest } from '../../../base/errors.ts';
import { withSlashes } from '../../../base/paths.ts';
import { abridge } from '../../../base/text.ts';
import type { Context, GitReply } from '../context.ts';
import { printMasked } from '../inspect/refs.ts';
import { logChanges } from '../listings.ts';
import { checkPathspecs, exactly, judgeWalk, withoutHidden } from '../pathspecs.ts';
import { findCommits, requireCommits } from '../revisions.ts';
import { carryOut } from './carry-out.ts';
import type { Target } from './plan.ts';
import { changesTo, findTarget } from './switching.ts';

/** What the next checkout of a bisection writes. */
async function nextTargets(context: Context, given: readonly string[], paths: string[]): Promise<Target[]> {
  const { invocation, git } = context;
  const { refs, headId } = await context.before!.refs;
  const verdict = invocation.name.slice('bisect '.length);
  const marked = (name: string): string[] =>
    verdict === 'start' ? [] : Object.keys(refs).filter((ref) => ref.startsWith(`refs/bisect/${name}`));
  const named = given.length > 0 || verdict === 'start' ? given : [headId!];
  const bad = verdict === 'start' || verdict === 'bad' ? named[0] : marked('bad')[0];
  const good = [...marked('good'), ...(verdict === 'start' ? named.slice(1) : verdict === 'good' ? named : [])];
  if (bad === undefined || good.length === 0) return [];
  const range = [bad, ...good.map((id) => `^${id}`)];
  const isFirstParent =
    verdict === 'start' ? invocation.has('--first-parent') : git.stateFile('BISECT_FIRST_PARENT') !== undefined;
  const walk = ['rev-list', '--bisect', ...(isFirstParent ? ['--first-parent'] : []), ...range, '--', ...paths];
  const next = (await git.run(walk)).stdout.trim();
  // Around skipped commits git picks at random.
  const skips = verdict === 'skip' || marked('skip').length > 0;
  return [
    ...(next ? await changesTo(context, next) : []),
    ...(skips ? await logChanges(context, ['-m', ...range]) : []),
  ];
}

/** As git does, `bisect start` takes the first word that names no commit for a path, unless there is a `--`. */
async function startOperands(context: Context): Promise<{ ids: string[]; paths: string[] }> {
  const { invocation, scope, notes } = context;
  const found = await (invocation.paths ? requireCommits : findCommits)(context, invocation.operands);
  const ids = found.slice(0, found.includes(undefined) ? found.indexOf(undefined) : undefined) as string[];
  const typed = invocation.allOperands.slice(ids.length);
  const paths = checkPathspecs(context, typed);
  // Which commit comes next would tell whether a pattern matches a hidden name.
  if (paths.length < typed.length) throw invalidRequest('Name plain files or folders to bisect, not patterns.');
  if (!invocation.paths && typed.length > 0 && !scope.stat(paths[0]!))
    notes.push(`${abridge(typed[0]!, 200)} names no commit, so git took it for a path. If it is a slip, start again.`);
  const pathspecs = paths.map((path) => (/^(:|$)|[*?[\\]/.test(path) ? exactly(path) : path));
  if (pathspecs.length === 0) return { ids, paths: [] };
  // The steps that are left would count the changes to unreadable files. The range may be given only later.
  const walk = ['--all', '--full-history', '-m', ...ids];
  const met = await judgeWalk({ ...context, cwd: scope.top }, walk, pathspecs);
  return { ids, paths: withoutHidden(context, pathspecs, met) };
}

/** Git saves the words of `bisect start` in the shell's single quotes. */
const quotedWord = / ?(?:'[^']*'|\\.)+/g;
const unquoted = (word: string): string => word.trimStart().replace(/'([^']*)'|\\(.)/g, '$1$2');

/** The paths to which a bisection keeps. */
function savedPaths({ git }: Context): string[] {
  const words = git.stateFile('BISECT_NAMES')?.match(quotedWord) ?? [];
  return words.map(unquoted).filter((word) => word !== '--');
}

/** The user may have started the bisection, with any paths. */
export async function bisectLog(context: Context): Promise<GitReply> {
  const { scope } = context;
  const output = await printMasked(context);
  const hidden = savedPaths(context).filter((pathspec) => {
    if (/^:\(top,(\w+,)?exclude\)/.test(pathspec)) return true;
    const name = posix.normalize(pathspec.replace(/^:(\(.*?\)|[/!^]*:?)/, '')).replace(/\/$/, '');
    const relative = isAbsolute(name) ? posix.relative(withSlashes(scope.top), name) : name;
    return !/^\.?$/.test(relative) && !scope.admitsFolder(relative);
  });
  scope.withheld ||= hidden.length > 0;
  const stdout = output.stdout.replace(/(?<=^git bisect start)(?: (?:'[^']*'|\\.)+)+/m, (words) =>
    words.replace(quotedWord, (word) => (hidden.includes(unquoted(word)) ? '' : word)),
  );
  return { ...output, stdout };
}

export async function bisect(context: Context): Promise<GitReply> {
  const { invocation, git, scope } = context;
  const isReset = invocation.name === 'bisect reset';
  const isStart = invocation.name === 'bisect start';
  const { ids, paths } = isStart
    ? await startOperands(context)
    : { ids: await requireCommits(context, invocation.operands), paths: savedPaths(context) };
  // A new start goes back to where the last one began, as a reset does.
  const origin = isStart || isReset ? git.stateFile('BISECT_START')?.trim() : undefined;
  const back = (isReset ? ids[0] : undefined) ?? (origin && (await findTarget(context, origin)));
  const reply = await carryOut(context, {
    args: [...invocation.argv(), ...(isReset ? invocation.operands : ids), ...(isStart ? ['--', ...paths] : [])],
    checkout: [
      ...(back ? await changesTo(context, back) : []),
      ...(isReset ? [] : await nextTargets(context, ids, paths)),
    ],
    movesBranch: true,
    options: { cwd: scope.top },
  });
  // At the end git shows the commit, with the names of its files.
  const [verdict, culprit] = /^([\da-f]+) is the first '?\w+'? commit\n/m.exec(reply.stdout) ?? [];
  const changes = culprit === undefined ? [] : await logChanges(context, ['--no-walk', '-m', culprit]);
  if (!changes.some(({ path }) => scope.refusal(path))) return reply;
  scope.withheld = true;
  return { ...reply, stdout: verdict! };
}
