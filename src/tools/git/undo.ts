import * as z from 'zod';
import { notSupported, ScopeError } from '../../base/errors.ts';
import { childOf } from '../../base/paths.ts';
import type { ChangeContext } from '../../journal/transaction.ts';
import { isProtection } from '../../policy/policy.ts';
import { Git } from '../../repo/git.ts';
import { repositoryAt } from '../../repo/repository.ts';
import { gitEnvironment, GitFailure } from '../../repo/start-git.ts';
import type { Environment } from '../../system/environment.ts';
import { covering } from './pathspecs.ts';

const attachmentSchema = z.object({
  version: z.literal(1),
  top: z.string(),
  cwd: z.string(),
  head: z.string().optional(),
  paths: z.array(z.string()),
  /** Those of `paths` that were in the index, as `ls-files --stage` prints them. */
  entries: z.array(z.string()),
  /** The same after the command, unless it was cut short. */
  after: z.array(z.string()).optional(),
});

/** What the journal keeps of a git command, beside the files. */
export type GitAttachment = z.output<typeof attachmentSchema>;

export interface GitUndo {
  /** For the reply, such as the old HEAD. */
  notes: string[];
  /** For the undo's own record, so that it can be undone in turn. */
  reverse?: GitAttachment;
  /** Runs after the files are back. */
  restoreIndex(): Promise<void>;
}

const pathOf = (entry: string): string => entry.slice(entry.indexOf('\t') + 1);

export async function entriesAt(git: Git, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const wanted = new Set(paths);
  const entries = await git.records(['ls-files', '-z', '--stage', '--', ...covering(paths)]);
  return entries.filter((entry) => wanted.has(pathOf(entry)));
}

/** The paths whose entries differ between two lists. */
function differing(one: readonly string[], other: readonly string[]): Set<string> {
  const [first, second] = [new Set(one), new Set(other)];
  return new Set([...one, ...other].filter((entry) => first.has(entry) !== second.has(entry)).map(pathOf));
}

/** Checks that the git part of a journalled change can be undone. */
export async function prepareGitUndo(
  attachment: unknown,
  context: ChangeContext & { environment: Environment },
): Promise<GitUndo> {
  const { guard } = context;
  const parsed = attachmentSchema.safeParse(attachment);
  if (!parsed.success) throw notSupported('Another version of scopefs made this change. Undo it with that one.');
  const { top, cwd, head, entries: before, after } = parsed.data;
  // An entry that the command left alone stays as it is now.
  const paths = after ? [...differing(before, after)] : parsed.data.paths;
  const changed = new Set(paths);
  const entries = before.filter((entry) => changed.has(pathOf(entry)));
  const repository = repositoryAt(top);
  if (!repository)
    return { notes: ['The repository is gone, so only files are restored.'], restoreIndex: async () => {} };

  const folder = guard.executable(cwd);
  for (const absolute of paths.map((each) => childOf(top, each))) {
    const refusal = guard.policy.refusal('write', absolute);
    if (refusal && !isProtection(refusal)) throw guard.deny('write', absolute, refusal);
  }
  const git = await Git.open(repository, gitEnvironment(context.journal.runtime, context, guard.policy));
  const present = await entriesAt(git, paths);
  const toChange = differing(present, entries);
  // Of a command that was cut short the user is asked instead.
  const restaged = after && [...differing(present, after)].find((each) => toChange.has(each));
  if (restaged !== undefined) {
    const absolute = childOf(top, restaged);
    const name = guard.policy.allows('read', absolute) ? guard.show(absolute) : 'A path';
    throw new ScopeError(
      'conflict',
      `${name} has been staged or unstaged since, so nothing was done. Undo the later command first, or edit the file back.`,
    );
  }
  const now = (await git.run(['rev-parse', '--quiet', '--verify', 'HEAD'])).stdout.trim();
  const noObject = '0'.repeat(git.config.get('extensions.objectformat') === 'sha256' ? 64 : 40);
  // Mode 0 removes every stage of a path.
  const input = [...paths.map((each) => `0 ${noObject}\t${each}`), ...entries].map((line) => `${line}\0`).join('');
  return {
    notes: head && head !== now ? [`Undo moves no ref. Before that command HEAD was ${head.slice(0, 12)}.`] : [],
    reverse: { version: 1, top, cwd, paths, entries: present, after: entries },
    async restoreIndex() {
      const output = await git.change(folder, ['update-index', '-z', '--index-info'], { input });
      if (output.code !== 0) throw new GitFailure(output);
    },
  };
}
