import { declined, ScopeError, toScopeError, unlessFailing, type ConfirmationNeeded } from '../base/errors.ts';
import { gitEnvironment } from '../repo/start-git.ts';
import { defaultStateFolder } from '../system/state-folder.ts';
import type { Arguments } from '../tools/tool.ts';
import { Approvals, type Approval } from './approvals.ts';
import { digestOf } from './subject.ts';
import type { Workspace } from './workspace.ts';

interface StoppedCall {
  name: string;
  args: Arguments;
  /** The questions that it has passed so far. */
  agreed: ReadonlySet<string>;
  /** Whether the caller will put the question to the user itself. */
  canAsk: boolean;
  /** Hears of the approval that decides the call, for the audit log. */
  onApproval(id: string): void;
}

/**
 * Uses up the user's approval of a call that has stopped at a question, and gives the questions that it covers. With
 * none, it throws what the caller is to be told.
 */
export function seekApproval(workspace: Workspace, call: StoppedCall, needed: ConfirmationNeeded): string[] {
  const { engine, launch, access } = workspace;
  const { identity, clientName: client, host } = workspace.author;
  const { question, howToAllow } = needed;
  const digest = digestOf({ identity, name: call.name, args: call.args });
  const approvals = new Approvals(engine.stateFolder);
  const known = approvals
    .list()
    .filter((each) => each.call === digest && [...each.agreed, each.question].includes(question));

  const answered = known.find((each) => each.state !== 'open' && approvals.take(each));
  if (answered) {
    call.onApproval(answered.id);
    if (answered.state === 'denied') throw declined(needed.details);
    return [...answered.agreed, answered.question];
  }
  if (call.canAsk) throw needed;
  const request = {
    identity,
    client,
    host,
    tool: call.name,
    call: digest,
    agreed: [...call.agreed],
    question,
    howToAllow,
  };
  // Without a state folder, the flag that the question names is the only way on.
  const open = known.find((each) => each.state === 'open') ?? unlessFailing(() => approvals.open(request));
  if (!open) throw needed;
  call.onApproval(open.id);
  const show = launch.askInBrowser ? engine.showQuestions : undefined;
  show?.(gitEnvironment(engine, launch, access.policy)).catch((error: unknown) =>
    engine.warn(`A question could not be opened in the browser. ${toScopeError(error).message}`),
  );
  throw approvalNeeded(open, needed, engine.stateFolder, show !== undefined);
}

/** The id comes first, since a long question is cut to fit the reply. */
function approvalNeeded(
  { id }: Approval,
  { code, message, question }: ConfirmationNeeded,
  stateFolder: string,
  isInBrowser: boolean,
): ScopeError {
  const where = stateFolder === defaultStateFolder() ? '' : " (with this server's SCOPEFS_STATE_DIR)";
  const page = isInBrowser ? 'on the page that opens in their browser' : 'under Questions in `scopefs ui`';
  // The question is the user's to answer, and must not read as one to the caller.
  const quoted = message.replace(question, () => `They will be asked: "${question}"`);
  return new ScopeError(
    code,
    `Ask the user to answer ${page}, or to run \`scopefs approve ${id}\`${where}, then repeat this call unchanged.\napproval_id: ${id}\n${quoted}`,
    { approval_id: id },
  );
}
