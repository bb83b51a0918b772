import * as z from 'zod';
import { formatBytes, parseJsonIfValid } from '../../base/text.ts';
import {
  cwdArgument,
  nextPage,
  processOutput,
  progressOf,
  renderProcess,
  timeoutArgument,
  wordsArgument,
  type Remainder,
} from '../process-output.ts';
import { cursorArgument, defineTool, type Arguments, type Call, type Outcome } from '../tool.ts';
import type { GitRequest } from './run.ts';

const habits = {
  reshape: (given: Arguments): Arguments => {
    const words = typeof given.args === 'string' ? parseJsonIfValid(given.args) : given.args;
    return Array.isArray(words) && words[0] === 'git' ? { ...given, args: words.slice(1) } : given;
  },
  /** The first word only: later ones may be a commit message or a search. */
  commandOf: ({ args }: { args: string[] }) => /^[a-z-]{1,40}/.exec(args[0] ?? '')?.[0],
};

export const gitTool = defineTool({
  ...habits,
  name: 'git',
  description:
    'Run a git command that changes nothing: status, diff, log, show, blame, grep, reflog, ls-files, plumbing, ' +
    'or listing branch, tag, stash, remote, worktree, config.',
  effect: 'inspect',
  paged: true,
  input: z.object({
    args: wordsArgument.describe('One word each: ["log","--oneline","-5"]'),
    cwd: cwdArgument,
    stdin: z.string().optional().describe('Patch for apply --check'),
    cursor: cursorArgument,
  }),
  output: processOutput,
  run: (args, call: Call<Remainder>) => callGit(call, { ...args, mayChange: false }),
  render: renderProcess,
});

export const executeGitTool = defineTool({
  ...habits,
  name: 'execute_git',
  description:
    'Run git that changes things or uses the network: add, commit, switch, stash, merge, rebase, apply, fetch, push ' +
    'and the rest. No editor: pass -m. A local change, refs included, gets an undo_id.',
  effect: 'git',
  paged: true,
  input: z.object({
    args: wordsArgument.describe('One word each: ["commit","-m","Fix it"]'),
    cwd: cwdArgument,
    stdin: z.string().optional().describe('Patch for apply or am; to-do list for rebase -i'),
    timeout_ms: timeoutArgument,
    cursor: cursorArgument,
  }),
  output: () => processOutput().extend({ undo_id: z.string().optional() }),
  run: (args, call: Call<Remainder>) => callGit(call, { ...args, mayChange: true }),
  render: (result) => `${result.undo_id ? `undo_id: ${result.undo_id}\n` : ''}${renderProcess(result)}`,
});

const narrow = 'To narrow it, name paths after "--", or pass -n, --stat or --name-only.';

/** What `git` and `execute_git` share: run the command, or go on from a cursor. */
async function callGit(
  call: Call<Remainder>,
  request: GitRequest & { timeout_ms?: number },
): Promise<Remainder & Outcome & { undo_id?: string }> {
  if (call.position) return nextPage(call, call.position, { narrow });
  const { runGit, gitCaller } = await import('./run.ts');
  const caller = gitCaller(call, {
    // Git's lines may name hidden paths until they are scrubbed.
    onOutput: progressOf(call, { quote: false }),
    timeoutMs: request.timeout_ms,
  });
  const { stdout, stderr, code, truncated, summary, undoId, notes } = await runGit(caller, request);
  if (truncated) notes.push(`Only the first ${formatBytes(Buffer.byteLength(stdout))} of output were kept.`);
  const all = { stdout, stderr, exit_code: code };
  if (summary === undefined) return { ...nextPage(call, all, { narrow, notes }), ...(undoId && { undo_id: undoId }) };
  return {
    ...nextPage(call, { ...all, stdout: summary }, { narrow, notes }),
    cut: 'the patch is too long, so this is its summary. Name paths after "--" to see theirs, or page through all of it.',
    next_cursor: call.cursorTo(all, stdout.length),
  };
}
