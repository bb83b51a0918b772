// The user's own git may run while a command waits for a passphrase or the network. What the command cannot have written
// is left out of its record, so that neither a rollback nor an undo takes it away.
import path from 'node:path';
import { foldForDenial } from '../../../policy/names.ts';
import { differingKeys, pathOfEntry, pick, type Delta, type Snapshot } from '../../../repo/snapshot.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context } from '../context.ts';
import type { Reach } from '../cut-short.ts';
import { diffChanges, pathsOf } from '../listings.ts';
import type { Plan } from './plan.ts';

/** How a command ran. */
export interface Run {
  /** As it was before git started. */
  reach?: Reach;
  /** None if git was ended. */
  output?: GitOutput;
  /** Whether the repository's hooks could run. */
  trusted: boolean;
}

const commits = /^(commit|merge|rebase|cherry-pick|revert|am)$/;
/** These leave HEAD and any unfinished operation alone. Without arguments, a plan only records a pull's fetch. */
const staysOutside = /^(|fetch|remote|tag|config|submodule|lfs)$/;
const writesNoConfig = /^(|fetch|tag|commit|merge|rebase|cherry-pick|revert|am)$/;

/** Of all that has changed while a command ran, the part that may be its work. */
export async function ownPartOf(context: Context, plan: Plan, run: Run, delta: Delta): Promise<Delta> {
  if (!context.before) return delta;
  const { before, after } = delta;
  const [command = ''] = plan.args;
  const hasFailed = command === 'commit' && !!run.output?.code;

  const stash = ownStashChange(command, delta);
  const fetches = /^(|fetch|remote)$/.test(command);
  const tests = [
    // A pull's merge or rebase is recorded together with its fetch.
    ...(fetches || context.invocation.name === 'pull' ? [fetchedRefs(context, delta)] : []),
    ...(fetches ? [] : [localRefs(context, plan, run, delta)]),
  ];
  const aliases = Object.entries((await context.before.refs).refs).filter(([, to]) => to.startsWith('ref: '));
  // Git writes through a symbolic ref, such as an old name that is kept for a branch.
  const namesOf = (name: string): string[] => [
    name,
    ...aliases.flatMap(([alias, to]) => (to === `ref: ${name}` ? alias : [])),
  ];
  const refs = differingKeys(before.refs, after.refs).filter((name) => {
    if (!name.startsWith('refs/')) return !staysOutside.test(command);
    return name === 'refs/stash' ? stash !== undefined : !hasFailed && tests.some((isOwn) => namesOf(name).some(isOwn));
  });
  const files = differingKeys(before.files, after.files).filter((file) => {
    const name = path.basename(file);
    if (/^config(\.worktree)?$/.test(name)) return !writesNoConfig.test(command);
    return name === 'shallow' || !staysOutside.test(command);
  });

  const isDetached = (side: Snapshot): boolean => !side.head.startsWith('ref: ');
  const mayMoveHead = run.reach?.switches !== false || (isDetached(before) && isDetached(after));
  const ownsHead = before.head !== after.head && mayMoveHead && !hasFailed && !staysOutside.test(command);
  const ownsBranch = refs.includes(after.head.slice('ref: '.length));
  const head = ownsHead ? before.head : after.head;
  const headId = ownsHead ? before.headId : ownsBranch ? before.refs[head.slice('ref: '.length)] : after.headId;

  const isOwnEntry = await ownEntries(context, plan, run, delta);
  const part = (side: Snapshot): Snapshot => ({
    ...side,
    refs: pick(side.refs, refs),
    files: pick(side.files, files),
    entries: side.entries.filter((entry) => isOwnEntry(pathOfEntry(entry))),
  });
  const { operations } = staysOutside.test(command) ? after : before;
  return {
    before: { ...part(before), head, headId, operations, stash: stash?.before ?? [] },
    after: { ...part(after), stash: stash?.after ?? [] },
  };
}

/** Any command but `stash` only ever adds an autostash. */
function ownStashChange(command: string, { before, after }: Delta): Record<keyof Delta, string[]> | undefined {
  const isOwn = (entry: string): boolean => /^\w+ autostash$/.test(entry) && !before.stash.includes(entry);
  const old = command === 'stash' ? before.stash : after.stash.filter((entry) => !isOwn(entry));
  return command === 'stash' || old.length < after.stash.length ? { before: old, after: after.stash } : undefined;
}

/** What a refspec may write, and the tags that git has noted as fetched. */
function fetchedRefs({ git, invocation }: Context, { after }: Delta): (name: string) => boolean {
  const { settings } = git.config;
  const refspecs = [
    ...invocation.operands.slice(1),
    ...settings.flatMap(({ key, value }) => (/^remote\..+\.fetch$/s.test(key) ? value : [])),
  ];
  const destinations = refspecs
    .flatMap((refspec) => /:(.+)/.exec(refspec)?.[1] ?? [])
    .flatMap((word) => [word, `refs/${word}`, `refs/heads/${word}`])
    .map((word) => word.split('*'));
  const prunesTags = invocation.has('--prune-tags') || settings.some(({ key }) => key.endsWith('.prunetags'));
  const tags = new Set(
    git
      .stateFile('FETCH_HEAD')
      ?.match(/(?<=\ttag ')\S+(?=' of )/g)
      ?.map((tag) => `refs/tags/${tag}`),
  );
  return (name) =>
    name.startsWith('refs/remotes/') ||
    tags.has(name) ||
    (name.startsWith('refs/tags/') && !after.refs[name] && (prunesTags || invocation.operands.includes('tag'))) ||
    destinations.some(([start, end]) =>
      end === undefined ? name === start : name.startsWith(start!) && name.endsWith(end),
    );
}

function localRefs(
  { git, invocation, stdin }: Context,
  plan: Plan,
  { reach }: Run,
  { before, after }: Delta,
): (name: string) => boolean {
  const [command = ''] = plan.args;
  // On some disks a ref answers to another case of its name.
  const named = new Set(reach?.refs.map((name) => foldForDenial(name)));
  const words = [...invocation.operands, ...invocation.values('-b', '-B', '--create', '--force-create')];
  const reachesAnyBranch =
    !reach ||
    words.some((word) => /^-$|@\{(-|u|p)/i.test(word)) ||
    (command === 'rebase' && (git.config.isOn('rebase.updaterefs') || /^\s*u(pdate-ref)? /m.test(stdin ?? '')));
  // Git may choose the name of a new branch itself.
  const isMadeUp = (name: string): boolean =>
    !before.refs[name] && (command === 'worktree' || (reach?.switches === true && after.head === `ref: ${name}`));
  return (name) =>
    named.has(foldForDenial(name)) ||
    /^refs\/(bisect|rewritten)\//.test(name) ||
    (name.startsWith('refs/notes/') && commits.test(command)) ||
    (name.startsWith('refs/heads/') && (reachesAnyBranch || isMadeUp(name)));
}

async function ownEntries(
  context: Context,
  plan: Plan,
  { output, trusted }: Run,
  { before, after }: Delta,
): Promise<(path: string) => boolean> {
  const [command = ''] = plan.args;
  if (staysOutside.test(command))
    return (each) =>
      plan.entries?.includes(each) === true || plan.removes?.includes(each) === true || command === 'lfs';
  const followsHead = commits.test(command) || (plan.sparesChanges && /^(switch|checkout)$/.test(command));
  if (!output || !followsHead || before.entries.length + after.entries.length === 0) return () => true;
  if (output.code !== 0) return () => command !== 'commit' || trusted;
  const leavesStaged =
    before.headId === after.headId || !!after.operations?.length || /autostash/i.test(output.stdout + output.stderr);
  const foreseen = new Set([...(plan.entries ?? []), ...pathsOf(plan.checkout ?? [])]);
  const isForeseen = [...before.entries, ...after.entries].every((entry) => foreseen.has(pathOfEntry(entry)));
  // A plain commit changes no entry at all. For the rest, the usual case is spared a process.
  const changesEntries =
    command !== 'commit' || context.invocation.has('--all') || context.invocation.allOperands.length > 0;
  if (leavesStaged || (isForeseen && changesEntries)) return () => true;
  // All that the command has staged is as the new HEAD has it.
  const staged = new Set(pathsOf(await diffChanges(context, ['--cached'])));
  return (each) => !staged.has(each);
}
