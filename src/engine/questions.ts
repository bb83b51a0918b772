// The user's side of the approvals.
import { invalidRequest } from '../base/errors.ts';
import { limits, MINUTE } from '../base/limits.ts';
import { abridge } from '../base/text.ts';
import { Approvals, type Approval } from './approvals.ts';
import type { Engine } from './engine.ts';
import { labelOf } from './label.ts';
import type { QuestionView } from './views.ts';

/** Oldest first, with the answers that no call has used yet. */
export function listQuestions({ stateFolder }: Engine): QuestionView[] {
  return new Approvals(stateFolder).list().map(viewOf);
}

/** An answer can be changed until the call has used it. */
export function answerQuestion(engine: Engine, id: string, state: 'approved' | 'denied'): QuestionView {
  const approvals = new Approvals(engine.stateFolder);
  const approval = approvals.list().find((each) => each.id === id);
  if (!approval || !approvals.answer(approval, state)) {
    throw invalidRequest(
      `There is no question "${abridge(id, 40)}" in ${approvals.folder}. One lasts ${limits.confirmationMs / MINUTE} minutes and is good once, ` +
        'so have the call made again. If the server has another state folder, set SCOPEFS_STATE_DIR to it.',
    );
  }
  const decision = state === 'denied' ? 'denied' : 'allowed';
  engine.audit.add({ client: 'user', tool: 'approve', paths: [], decision, approval_id: id, duration_ms: 0 });
  engine.audit.flush();
  return viewOf({ ...approval, state });
}

function viewOf(approval: Approval): QuestionView {
  const { id, state, timeMs, tool, question } = approval;
  return { id, state, timeMs, expiresMs: timeMs + limits.confirmationMs, who: labelOf(approval), tool, question };
}
