import { unfinishedOperation } from '../../../repo/repository.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import { readState } from '../../../repo/state.ts';
import type { Context } from '../context.ts';
import { listOf } from './judge.ts';

/** What git's own advice assumes: a terminal, and a user who may edit the config. */
const nextSteps: [sign: RegExp, note: string][] = [
  [
    /Please tell me who you are|unable to auto-detect email|no (name|email) was given|empty ident name/,
    'git has no identity to commit with. Ask the user to set user.name and user.email.',
  ],
  [
    /terminal prompts disabled|Permission denied \(publickey|GitEnvironment key verification failed/,
    'git needs a password, key or answer, and has no terminal here. Ask the user to set up a credential helper or an ssh agent.',
  ],
];

/** These leave HEAD, the index and the work tree as they were, or work on another repository. */
const leavesState = /^(branch|tag|fetch|push|init|clone|clean|worktree .*|stash (drop|clear))$/;

/** Says where the repository stands after a changing command. */
export async function reportState(context: Context, output: GitOutput): Promise<string[]> {
  const { git, scope, invocation } = context;
  const notes = nextSteps.filter(([sign]) => sign.test(output.stderr)).map(([, note]) => note);
  const operation = unfinishedOperation(git.repository);
  if (leavesState.test(invocation.name) && !operation) return notes;

  const { branch, upstream, conflicts } = await readState(git, {
    withConflicts: operation !== undefined || output.code !== 0,
  });
  const distance =
    upstream && (upstream.ahead || upstream.behind)
      ? `, ${upstream.ahead} ahead of and ${upstream.behind} behind ${upstream.name}`
      : '';
  const sentences = [branch === undefined ? 'HEAD is detached.' : `On branch ${branch}${distance}.`];
  const readable = conflicts.filter((path) => scope.admits(path));
  if (readable.length > 0) sentences.push(`Conflicts: ${listOf(scope, readable)}. Edit them, then add them.`);
  if (readable.length < conflicts.length) sentences.push('A conflict that this client may not read needs the user.');
  if (operation)
    sentences.push(
      `The ${operation} is unfinished: go on with \`${operation} --continue\`, or give up with \`${operation} --abort\`.`,
    );
  return [...notes, sentences.join(' ')];
}
