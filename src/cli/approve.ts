import { invalidRequest } from '../base/errors.ts';
import { limits, MINUTE } from '../base/limits.ts';
import { abridge, withoutEscapes } from '../base/text.ts';
import { Approvals, type Approval } from '../engine/approvals.ts';
import { createEngine } from './engine.ts';
import { usageError, type CommandLine } from './flags.ts';
import { print } from './print.ts';

const minutes = limits.confirmationMs / MINUTE;

export async function run(line: CommandLine): Promise<number> {
  const [id, extra] = line.positionals;
  const isDenied = line.has('deny');
  if (extra !== undefined || (isDenied && id === undefined)) throw usageError('approve answers one ID.');
  const engine = createEngine();
  const approvals = new Approvals(engine.stateFolder);
  if (id === undefined) return listOpen(approvals);

  // An answer can be changed until the call has used it.
  const approval = approvals.list().find((each) => each.id === id);
  if (!approval || !approvals.answer(approval, isDenied ? 'denied' : 'approved')) {
    throw invalidRequest(
      `There is no question "${abridge(id, 40)}" in ${approvals.folder}. One lasts ${minutes} minutes and is good once, ` +
        'so have the call made again. If the server has another state folder, set SCOPEFS_STATE_DIR to it.',
    );
  }
  const decision = isDenied ? 'denied' : 'allowed';
  engine.audit.add({ client: 'user', tool: 'approve', paths: [], decision, approval_id: id, duration_ms: 0 });
  await engine.close();
  print(describe(approval));
  print(
    isDenied
      ? 'Denied.'
      : `Approved: the same call passes once in the next ${minutes} minutes. To take that back: scopefs approve ${id} --deny`,
  );
  return 0;
}

function listOpen(approvals: Approvals): number {
  const open = approvals.list().filter(({ state }) => state === 'open');
  for (const approval of open) print(describe(approval));
  print(open.length === 0 ? 'No question is open.' : 'Answer one with: scopefs approve ID [--deny]');
  return 0;
}

/** A caller chooses much of a question, and must not be able to forge a heading with it, or to reorder its text. */
function describe({ id, timeMs, client, tool, question }: Approval): string {
  const text = `${id}  ${new Date(timeMs).toISOString()}  ${client}  ${tool}\n${question}`;
  const visible = withoutEscapes(text).replace(
    /\p{Bidi_Control}/gu,
    (mark) => `\\u{${mark.charCodeAt(0).toString(16)}}`,
  );
  return `${visible.replaceAll('\n', '\n    ')}\n\n`;
}
