import * as z from 'zod';
import { callGit } from './git-call.ts';
import {
  cwdArgument,
  processOutput,
  renderProcess,
  timeoutArgument,
  wordsArgument,
  type Remainder,
} from './process-output.ts';
import { cursorArgument, defineTool, type Call } from './tool.ts';

export const executeGitTool = defineTool({
  name: 'execute_git',
  description:
    'Run git that changes things: add, commit, rm, mv, restore, reset, clean, branch, switch, checkout, tag, stash, ' +
    'merge, rebase, cherry-pick, revert, worktree, init, fetch, pull, push, clone. No editor: pass -m. ' +
    'Uncommitted work that it discards gets an undo_id.',
  effect: 'git',
  paged: true,
  input: z.object({
    args: wordsArgument.describe('One word each: ["commit","-m","Fix it"]'),
    cwd: cwdArgument,
    timeout_ms: timeoutArgument,
    cursor: cursorArgument,
  }),
  output: () => processOutput().extend({ undo_id: z.string().optional() }),
  run: (args, call: Call<Remainder>) => callGit(call, { ...args, mayChange: true }),
  render: (result) => `${result.undo_id ? `undo_id: ${result.undo_id}\n` : ''}${renderProcess(result)}`,
});
