import type { Context, GitReply } from '../context.ts';
import { logChanges } from '../listings.ts';
import { requireCommits } from '../revisions.ts';
import { carryOut } from './carry-out.ts';
import type { Target } from './plan.ts';
import { changesTo, findTarget } from './switching.ts';

/** What the next checkout of a bisection writes. */
async function nextTargets(context: Context, given: readonly string[]): Promise<Target[]> {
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
  const next = (await git.run(['rev-list', '--bisect', ...range, '--'])).stdout.trim();
  // Around skipped commits git picks at random.
  const skips = verdict === 'skip' || marked('skip').length > 0;
  return [
    ...(next ? await changesTo(context, next) : []),
    ...(skips ? await logChanges(context, ['-m', ...range]) : []),
  ];
}

export async function bisect(context: Context): Promise<GitReply> {
  const { invocation, git, scope } = context;
  const isReset = invocation.name === 'bisect reset';
  const ids = await requireCommits(context, invocation.operands);
  // A new start goes back to where the last one began, as a reset does.
  const origin = /start|reset/.test(invocation.name) ? git.stateFile('BISECT_START')?.trim() : undefined;
  const back = (isReset ? ids[0] : undefined) ?? (origin && (await findTarget(context, origin)));
  const reply = await carryOut(context, {
    args: [
      ...invocation.argv(),
      ...(isReset ? invocation.operands : ids),
      ...(/start/.test(invocation.name) ? ['--'] : []),
    ],
    checkout: [...(back ? await changesTo(context, back) : []), ...(isReset ? [] : await nextTargets(context, ids))],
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
