// Some commands are several steps, and a refusal or a question at one leaves those before it standing.
import { ConfirmationNeeded, type ScopeError } from '../../base/errors.ts';
import type { Client } from '../tool.ts';
import type { Caller, Context } from './context.ts';

type Steps = Context['steps'];

/** Each client's last command, if a question stopped it part way. After the answer it is run again. */
const createInterrupted = (): WeakMap<Client, { command: string; steps: Steps }> => new WeakMap();

const commandOf = ({ cwd, invocation }: Context): string => `${cwd}\0${invocation.toString()}`;

const interruptedOf = ({ host }: Caller): ReturnType<typeof createInterrupted> =>
  host.runtime.service(createInterrupted);

function undoIdsOf(steps: Steps): string {
  return steps
    .flatMap(({ undoId }) => (undoId ? `undo_id: ${undoId}` : []))
    .toReversed()
    .join(', ');
}

/** Takes over what the same command did before it stopped at a question. */
export function resumeSteps(context: Context): void {
  const { caller, steps, notes } = context;
  const earlier = interruptedOf(caller).get(caller.client);
  interruptedOf(caller).delete(caller.client);
  if (earlier?.command !== commandOf(context)) return;
  steps.push(...earlier.steps);
  if (undoIdsOf(steps)) notes.push(`What it did before the question has its own ${undoIdsOf(steps)}.`);
}

/** Makes an error say what stands. */
export function owningUp(error: ScopeError, context: Context): ScopeError {
  const { caller, steps } = context;
  if (steps.length === 0) return error;
  const ids = undoIdsOf(steps);
  const stands = `What it had done by then stands${ids && ` (${ids})`}. See status.`;
  error.message = `${error.message.replace('changed nothing', 'stopped').replace('nothing was done', 'it stopped')} ${stands}`;
  if (error instanceof ConfirmationNeeded) {
    error.details.stands = stands;
    interruptedOf(caller).set(caller.client, { command: commandOf(context), steps });
  }
  return error;
}
