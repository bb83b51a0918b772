// A reflog quotes the user's own command lines, and names each work tree after its folder.
import { notSupported } from '../../../base/errors.ts';
import { workTreeRecords } from '../../../repo/repository.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { isDeniedRemote } from '../closed-settings.ts';
import type { Context } from '../context.ts';
import { maskCredentials } from '../quoting.ts';
import { requireCommits } from '../revisions.ts';
import { printsSources } from './sources.ts';

/** The flag with which `--all` leaves out the other work trees, if it would name one that is hidden. */
export function workTreeLimit({ invocation, git, scope }: Context): string[] {
  const isHidden = ({ top }: { top?: string }): boolean =>
    top !== scope.top && (!top || scope.policy.visibilityOf(top) !== 'open');
  const namesTips = invocation.name === 'reflog show' || invocation.has('--walk-reflogs') || printsSources(invocation);
  if (!invocation.has('--all') || !namesTips || !workTreeRecords(git.repository).some(isHidden)) return [];
  scope.withheld = true;
  return ['--single-worktree'];
}

/** The command and its flags, with that one. */
export function withoutHiddenWorkTrees(context: Context): string[] {
  const { invocation } = context;
  return invocation.argv().toSpliced(invocation.name.split(' ').length, 0, ...workTreeLimit(context));
}

export async function reflog(context: Context): Promise<GitOutput> {
  const { operands } = context.invocation;
  await requireCommits(context, operands);
  return maskingReflog(context, (flags) =>
    context.print([...withoutHiddenWorkTrees(context), ...flags, ...operands, '--']),
  );
}

/** Longer runs of words are not tried as one path with spaces in it. */
const mostWords = 8;

/** The arguments of each clone, fetch and pull that had a denied path among them. */
function deniedSources(context: Context, text: string): string[] {
  return [...new Set(text.match(/(?<=clone: from ).*|(?<=(?:pull|fetch) ).*?(?=: )/g))].filter((typed) => {
    const words = typed.split(' ');
    const runsFrom = (at: number): string[] =>
      words.slice(at, at + mostWords).map((_, more) => words.slice(at, at + more + 1).join(' '));
    return words.some((_, at) => runsFrom(at).some((each) => isDeniedRemote(context, each)));
  });
}

/** `print` runs the command with some more flags. */
export async function maskingReflog(
  context: Context,
  print: (flags: string[]) => Promise<GitOutput>,
): Promise<GitOutput> {
  const format = context.invocation.values('--format', '--pretty').join();
  const hasOwnSubject = /%[-+ ]?gs/.test(format);
  if (hasOwnSubject && /trunc|%w\(/.test(format))
    throw notSupported('A subject that is cut or wrapped could show part of a masked URL. Print %gs whole.');
  const output = await print([]);
  const denied = deniedSources(context, (hasOwnSubject ? await print(['--format=%gs']) : output).stdout);
  context.scope.withheld ||= denied.length > 0;
  return {
    ...output,
    stdout: maskCredentials(denied.reduce((text, each) => text.replaceAll(each, '***'), output.stdout)),
  };
}
