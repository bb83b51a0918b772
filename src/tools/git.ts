import * as z from 'zod';
import { callGit } from './git-call.ts';
import { cwdArgument, processOutput, renderProcess, wordsArgument, type Remainder } from './process-output.ts';
import { cursorArgument, defineTool, type Call } from './tool.ts';

export const gitTool = defineTool({
  name: 'git',
  description:
    'Run a git command that changes nothing: status, diff, log, show, blame, grep, shortlog, describe, reflog, ' +
    'rev-parse, rev-list, merge-base, ls-files, ls-tree, check-ignore, or listing branch, tag, stash, remote, worktree.',
  effect: 'inspect',
  paged: true,
  input: z.object({
    args: wordsArgument.describe('One word each: ["log","--oneline","-5"]'),
    cwd: cwdArgument,
    cursor: cursorArgument,
  }),
  output: processOutput,
  run: (args, call: Call<Remainder>) => callGit(call, { ...args, mayChange: false }),
  render: renderProcess,
});
