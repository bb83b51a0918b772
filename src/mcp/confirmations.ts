import {
  createRequestStateCodec,
  inputRequired,
  type InputRequiredResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { nodeCrypto } from '../base/digest.ts';
import { declined, invalidRequest, type ScopeError } from '../base/errors.ts';
import { Handles } from '../base/handles.ts';
import { limits, SECOND } from '../base/limits.ts';
import type { Runtime } from '../base/runtime.ts';
import { withoutEscapes } from '../base/text.ts';
import { digestOf, type Subject } from '../engine/subject.ts';

/** The questions that the user has agreed to so far in one call, and whether the last one went unanswered. */
export interface Answers {
  agreed: string[];
  cancelled: boolean;
}

const responseKey = 'confirm';

/** The signature shows that state is ours and fresh. Spending its handle stops a replay, which a signature allows. */
function createQuestions(): {
  codec: ReturnType<typeof createRequestStateCodec<string>>;
  asked: Handles<{ subject: string; questions: string[]; details: ScopeError['details'] }>;
} {
  const codec = createRequestStateCodec<string>({
    key: nodeCrypto().randomBytes(32),
    ttlSeconds: limits.confirmationMs / SECOND,
  });
  return { codec, asked: new Handles() };
}

/** Asks the user. For a host of the `initialize` era the SDK turns this into an elicitation, and calls again. */
export async function ask(
  runtime: Runtime,
  subject: Subject,
  agreed: readonly string[],
  question: string,
  details: ScopeError['details'],
): Promise<InputRequiredResult> {
  const { codec, asked } = runtime.service(createQuestions);
  const handle = asked.issue({ subject: digestOf(subject), questions: [...agreed, question], details });
  return inputRequired({
    inputRequests: {
      [responseKey]: inputRequired.elicit({
        message: withoutEscapes(question),
        requestedSchema: { type: 'object', properties: {} },
      }),
    },
    requestState: await codec.mint(handle),
  });
}

/** Reads the answer that a retried call carries. An answer that comes without our state counts for nothing. */
export async function readAnswers(
  runtime: Runtime,
  subject: Subject,
  state: string,
  context: ServerContext,
): Promise<Answers> {
  const { codec, asked } = runtime.service(createQuestions);
  const handle = await codec.verify(state, context).catch(() => undefined);
  const pending = handle === undefined ? undefined : asked.take(handle);
  if (pending?.subject !== digestOf(subject)) {
    throw invalidRequest(
      'This confirmation has expired, was used already, or belongs to another call. Make the call again without it.',
    );
  }
  const { action } = (context.mcpReq.inputResponses?.[responseKey] ?? {}) as { action?: string };
  if (action === 'decline') throw declined(pending.details);
  return action === 'accept'
    ? { agreed: pending.questions, cancelled: false }
    : { agreed: pending.questions.slice(0, -1), cancelled: true };
}
