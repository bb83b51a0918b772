import { invalidRequest } from '../../../base/errors.ts';
import { abridge } from '../../../base/text.ts';
import type { RunOptions } from '../../../repo/git.ts';
import type { Context } from '../context.ts';
import { refusal } from '../parse.ts';
import { requireCommits } from '../revisions.ts';

const applyingStep = /^(p|pick|revert|r|reword|e|edit|s|squash|(?:f|fixup)(?: -[cC])?) +(\S+)/;
const idleStep = /^(noop|d|drop|b|break|u|update-ref|l|label|t|reset|m|merge)\b/;

export function stepsIn(todo: string): string[] {
  return todo
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => /^\w/.test(line));
}

/** The commit that a step applies, nothing for one that applies none, and false for one that runs a program. */
export function commitOf(step: string): string | undefined | false {
  return applyingStep.exec(step)?.[2] ?? (idleStep.test(step) ? undefined : false);
}

/** The to-do list in `stdin`, written out again with ids, and the options that make git take it. */
export async function readTodo(context: Context): Promise<{ commits: string[]; options: RunOptions }> {
  const steps = stepsIn(context.stdin!);
  const lines: string[] = [];
  const commits: string[] = [];
  for (const step of steps) {
    const [, action, name] = applyingStep.exec(step) ?? /^(d|drop) +(\S+)/.exec(step) ?? [];
    if (/^(x|exec)\b/.test(step))
      throw refusal(
        'rebase with an exec step',
        'Use edit or break, run the program with the execute tool, and continue.',
      );
    if (action === undefined && !/^(b|break|noop|(u|update-ref) refs\/heads\/[\w./-]+)$/.test(step))
      throw invalidRequest(
        `Cannot read "${abridge(step, 80)}". A step is pick, reword, edit, squash, fixup or drop with a commit, or break.`,
      );
    const [id] = name === undefined ? [] : await requireCommits(context, [name]);
    if (id !== undefined && !action!.startsWith('d')) commits.push(id);
    // With no editor, a reword would keep the old message and say nothing.
    const rewords = action === 'r' || action === 'reword';
    if (rewords)
      context.notes.push(
        `The rebase stops at ${name} for its message: commit --amend -m MESSAGE, then rebase --continue.`,
      );
    lines.push(id === undefined ? step : `${rewords ? 'edit' : action} ${id}`);
  }
  // The shell gets the list as a variable, so no text of it becomes syntax.
  const environment = { GIT_SEQUENCE_EDITOR: 'printf %s "$SCOPEFS_TODO" >', SCOPEFS_TODO: `${lines.join('\n')}\n` };
  return { commits, options: { environment } };
}
