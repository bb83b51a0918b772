import {
  CLIENT_CAPABILITIES_META_KEY,
  type CallToolRequest,
  type CallToolResult,
  type ClientCapabilities,
  type InputRequiredResult,
  type ListToolsResult,
  type ProgressNotification,
  type ProgressToken,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { findTool } from '../engine/dispatcher.ts';
import { failureOf } from '../engine/reply.ts';
import type { Subject } from '../engine/subject.ts';
import { listTools } from '../engine/tool-list.ts';
import { ask, readAnswers, type Answers } from './confirmations.ts';
import { protocolError, toolResult } from './reply.ts';
import type { Session } from './session.ts';

export function registerTools(server: Server, session: Session): void {
  server.setRequestHandler('tools/list', () => ({ tools: listTools(session.workspace.access) }) as ListToolsResult);
  server.setRequestHandler('tools/call', (request, context) =>
    callTool(server, session, request, context).catch((error) => Promise.reject(protocolError(error))),
  );
}

async function callTool(
  server: Server,
  session: Session,
  { params }: CallToolRequest,
  context: ServerContext,
): Promise<CallToolResult | InputRequiredResult> {
  const { name, arguments: args = {} } = params;
  const tool = findTool(name);
  const { workspace } = session;
  const subject = (): Subject => ({ identity: workspace.access.identity, name, args });

  let answers: Answers = { agreed: [], cancelled: false };
  const state = context.mcpReq.requestState<string>();
  const { structured, maxReplyBytes } = workspace.access;
  try {
    if (state !== undefined) answers = await readAnswers(workspace.engine, subject(), state, context);
  } catch (error) {
    // Served, so that the refusal is logged.
    return toolResult(
      failureOf(await session.serve({ name }, () => Promise.reject(error)).catch((thrown) => thrown), maxReplyBytes),
      false,
    );
  }

  const canAsk = !answers.cancelled && canAskUser(server, context);
  const reply = await session.call(tool, {
    args,
    signal: context.mcpReq.signal,
    confirmed: (each) => answers.agreed.includes(each),
    canAsk,
    progress: progressSender(context.mcpReq._meta?.progressToken, context.mcpReq.notify),
  });
  return reply.error && reply.question !== undefined && canAsk
    ? ask(workspace.engine, subject(), answers.agreed, reply.question, reply.error.details)
    : toolResult(reply, structured);
}

function canAskUser(server: Server, context: ServerContext): boolean {
  const envelope = context.mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
  const elicitation = (envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities())?.elicitation;
  // An empty capability means forms.
  return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
}

export function progressSender(
  progressToken: ProgressToken | undefined,
  notify: (notification: ProgressNotification) => Promise<void>,
): (message: string) => void {
  let progress = 0;
  return (message) => {
    if (progressToken === undefined) return;
    // Progress that cannot be sent is no reason to fail the call.
    notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress, message } }).catch(
      () => {},
    );
  };
}
