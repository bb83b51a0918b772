import path from 'node:path';
import { entriesAt, liveEntriesAt, pick, type LiveSnapshot, type Snapshot } from '../../repo/snapshot.ts';
import { encodeName } from '../../repo/index-format.ts';
import type { Plan } from './change/plan.ts';
import type { Context } from './context.ts';

/**
 * The part of a repository that a command may change. It is journalled before git starts, for the case that the server
 * is killed. Undo cannot then tell the command's work from later work, so the part is kept as narrow as it can be.
 */
export interface Reach {
  /** Whether or not they exist. */
  refs: string[];
  /** In the index, raw. */
  paths: string[];
  stash: boolean;
  /** Whether HEAD may be put on another branch. */
  switches: boolean;
}

const movesCurrentBranch = /^(commit|merge|rebase|pull|reset|cherry-pick|revert|am)$/;
const movesHead = /^(switch|checkout|rebase|pull|branch|stash branch|bisect .*)$/;
const createsBranch = /^(switch|checkout|stash branch|worktree add)$/;

/** MERGE_AUTOSTASH and its kin where they are refs, and the refs of a bisection or a rebase. */
const isOperationsOwn = (name: string): boolean => /^(?!refs\/)|^refs\/(bisect|rewritten)\//.test(name);

function refsInReach({ invocation, git }: Context, { head, refs }: LiveSnapshot): string[] {
  const { name, operands } = invocation;
  const branch = (word: string): string => `refs/heads/${word}`;
  const existing = (prefix: string): string[] => Object.keys(refs).filter((ref) => ref.startsWith(prefix));
  const isRenamed = name === 'branch' && invocation.has('--move', '-M');
  const found =
    movesCurrentBranch.test(name) || (isRenamed && operands.length === 1) ? [head.replace('ref: ', '')] : [];
  const named = isRenamed || invocation.has('--delete', '-D', '--copy') ? operands : operands.slice(0, 1);
  if (name === 'branch')
    found.push(...named.map((word) => `refs/${invocation.has('--remotes') ? 'remotes' : 'heads'}/${word}`));
  if (name === 'tag') found.push(...named.map((word) => `refs/tags/${word}`));
  if (/^remote (remove|rename|prune)$/.test(name)) found.push(...existing(`refs/remotes/${operands[0]}/`));
  if (name === 'fetch' || name === 'pull') {
    const destinations = operands.slice(1).flatMap((refspec) => /:(.+)/.exec(refspec)?.[1] ?? []);
    found.push(...destinations.map((word) => (word.startsWith('refs/') ? word : branch(word))));
  }
  if (createsBranch.test(name)) {
    // Git may name a new branch after a remote's, or after a work tree's folder.
    const implied = operands.flatMap((word) => [word, word.slice(word.indexOf('/') + 1), path.basename(word)]);
    found.push(...implied.map(branch).filter((ref) => refs[ref] === undefined));
    found.push(...invocation.values('-b', '-B', '--create', '--force-create').map(branch));
  }
  if (name === 'rebase') {
    found.push(...operands.slice(invocation.has('--root') ? 0 : 1).map(branch));
    found.push(...(git.stateFile('rebase-merge/head-name')?.match(/^refs\/.*/) ?? []));
    found.push(...(git.stateFile('rebase-merge/update-refs')?.match(/^refs\/.*/gm) ?? []));
    if (invocation.has('--update-refs') || git.config.isOn('rebase.updaterefs')) found.push(...existing('refs/heads/'));
  }
  return [...new Set(found)].filter((ref) => ref.startsWith('refs/'));
}

/** What a command may change, and how that stands before it runs. */
export function reachOf(context: Context, plan: Plan, whole: LiveSnapshot): { reach: Reach; start: Snapshot } {
  const targets = [...(plan.checkout ?? []), ...(plan.stored ?? [])].map((target) => target.path);
  const paths = new Set([...targets, ...(plan.entries ?? [])].map(encodeName));
  const { name } = context.invocation;
  const stash = name.startsWith('stash ');
  const refs = [...refsInReach(context, whole), ...(stash ? ['refs/stash'] : [])];
  const reach = { refs, paths: [...paths], stash, switches: movesHead.test(name) };
  return { reach, start: within(reach, { ...whole, entries: liveEntriesAt(whole, paths) }) };
}

export function within(reach: Reach, { head, headId, operations, refs, stash, files, entries }: Snapshot): Snapshot {
  return {
    head,
    headId,
    operations,
    refs: pick(refs, [...reach.refs, ...Object.keys(refs).filter(isOperationsOwn)]),
    stash: reach.stash ? stash : [],
    files,
    entries: entriesAt(entries, new Set(reach.paths)),
  };
}
