import { configIn, flaggedEntries, pathOfEntry } from '../../../repo/snapshot.ts';
import { readState, unfinishedOperation, type State } from '../../../repo/state.ts';
import type { Context, GitReply } from '../context.ts';

/** What git's own advice assumes: a terminal, and a user who may edit the config. */
const nextSteps: [sign: RegExp, note: string][] = [
  [
    /Please tell me who you are|unable to auto-detect email|no (name|email) was given|empty ident name/,
    'git has no identity to commit with. Ask the user to set user.name and user.email.',
  ],
  [
    /terminal prompts disabled|Permission denied \(publickey|Host key verification failed/,
    'git needs a password, key or answer, and has no terminal here. Ask the user to set up a credential helper or an ssh agent.',
  ],
];

/** These leave HEAD, the index and the work tree as they were, or work on another repository. */
const leavesState =
  /^(branch|tag|fetch|push|init|clone|clean|config|ls-remote|(worktree|remote|submodule|lfs) .*|stash (drop|clear))$/;

/** From the checkpoint, unless the branch may have an upstream, whose distance git must count. */
function stateIn({ git }: Context, { after }: GitReply): State | undefined {
  if (!after) return undefined;
  const branch = /^ref: refs\/heads\/(.*)/s.exec(after.head)?.[1];
  // The command itself may have set one.
  const tracks =
    git.config.get(`branch.${branch}.merge`) !== undefined || configIn(git, after).includes(`[branch "${branch}"]`);
  const conflicts = flaggedEntries(after)
    .filter((entry) => entry[0] === 'M')
    .map(pathOfEntry);
  return tracks && conflicts.length === 0 ? undefined : { branch, conflicts: [...new Set(conflicts)] };
}

/** Says where the repository stands after a changing command. */
export async function reportState(context: Context, output: GitReply): Promise<string[]> {
  const { git, scope, invocation } = context;
  const notes = nextSteps.filter(([sign]) => sign.test(output.stderr)).map(([, note]) => note);
  const operation = await unfinishedOperation(git);
  if (leavesState.test(invocation.name) && !operation) return notes;

  const isStopped = operation !== undefined || output.code !== 0;
  const { branch, upstream, conflicts } =
    (!isStopped && stateIn(context, output)) || (await readState(git, { withConflicts: isStopped }));
  const distance =
    upstream && (upstream.ahead || upstream.behind)
      ? `, ${upstream.ahead} ahead of and ${upstream.behind} behind ${upstream.name}`
      : '';
  const sentences = [branch === undefined ? 'HEAD is detached.' : `On branch ${branch}${distance}.`];
  const readable = conflicts.filter((path) => scope.admits(path));
  if (readable.length > 0) sentences.push(`Conflicts: ${scope.list(readable)}. Edit them, then add them.`);
  if (readable.length < conflicts.length) sentences.push('A conflict that this client may not read needs the user.');
  if (operation)
    sentences.push(
      `The ${operation} is unfinished: go on with \`${operation} --continue\`, or give up with \`${operation} --abort\`.`,
    );
  return [...notes, sentences.join(' ')];
}
