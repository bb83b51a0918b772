import { limits, MINUTE } from '../base/limits.ts';
import { answerQuestion, listQuestions } from '../engine/questions.ts';
import type { QuestionView } from '../engine/views.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { localTime, row, visible } from './listing.ts';
import { print } from './print.ts';

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  const isDenied = line.has('deny');
  if (extra !== undefined || (isDenied && id === undefined)) throw usageError('approve answers one ID.');
  const engine = createEngine();
  if (id === undefined) return printOpen(listQuestions(engine).filter(({ state }) => state === 'open'));

  print(describe(answerQuestion(engine, id, isDenied ? 'denied' : 'approved')));
  print(
    isDenied
      ? 'Denied.'
      : `Approved: the same call passes once in the next ${limits.confirmationMs / MINUTE} minutes. To take that back: scopefs approve ${id} --deny`,
  );
  return 0;
}

function printOpen(open: readonly QuestionView[]): number {
  for (const question of open) print(describe(question));
  print(open.length === 0 ? 'No question is open.' : 'Answer one with: scopefs approve ID [--deny]');
  return 0;
}

/** The question is indented, so that a caller cannot forge a heading with it. */
function describe({ id, timeMs, who, tool, question }: QuestionView): string {
  return `${row(id, localTime(timeMs), who, tool)}\n    ${visible(question).replaceAll('\n', '\n    ')}\n\n`;
}
