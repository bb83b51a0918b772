import { differingKeys } from '../../../repo/snapshot.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context, GitReply } from '../context.ts';
import { statusEntries } from '../listings.ts';
import { maskCredentials } from '../quoting.ts';
import type { Outcome } from './outcome.ts';

/** The lines of git's that can hold no path. */
const pathless =
  /^(\[[^\]]* [\da-f]+\] |HEAD is now at |Already up to date|Updating [\da-f]+\.\.|Fast-forward$|Merge made by |Automatic merge |nothing (added )?to commit|no changes added |No local changes |Saved working directory |Dropped |The stash entry is kept|Applying: |Patch failed at |Bisecting: |\[[\da-f]+\] |[\da-f]+ is the first '?\w+'? commit$)/;

/** Git's own text if the command came near no hidden path. Otherwise an account made from the checkpoint. */
export async function replyTo(context: Context, output: GitOutput, outcome?: Outcome): Promise<GitReply> {
  const { scope, before } = context;
  for (const path of outcome?.paths ?? []) scope.admits(path);
  // Git lists the state of the work tree after a tab, and names single paths when it fails or warns.
  if (before?.parts.index && (output.code !== 0 || /\t|^warning:/m.test(`${output.stdout}\n${output.stderr}`))) {
    const state = await statusEntries(context, ['--untracked-files=all', '--ignore-submodules=dirty']).catch(() => []);
    for (const { path } of state) scope.admitsEntry(path);
  }
  const isBuilt = outcome !== undefined && scope.hidden.size > 0;
  scope.withheld ||= isBuilt;
  const stdout = isBuilt ? accountOf(context, output, outcome) : scope.scrub(output.stdout);
  return { ...output, stdout: maskCredentials(stdout), undoId: outcome?.undoId, after: outcome?.after };
}

function accountOf({ scope }: Context, { stdout }: GitOutput, { delta: { before, after }, paths }: Outcome): string {
  const short = (value = '(none)'): string => value.replace(/^([\da-f]{12})[\da-f]+$/, '$1');
  const refs = differingKeys(before.refs, after.refs).filter((name) => name.startsWith('refs/'));
  const lines = [
    ...stdout.split('\n').filter((line) => pathless.test(line)),
    ...refs.map((name) => `${name}: ${short(before.refs[name])} -> ${short(after.refs[name])}`),
    ...paths.filter((path) => !scope.refusal(path)).map((path) => `changed ${scope.show(path)}`),
  ];
  return lines.map((line) => `${line}\n`).join('');
}
