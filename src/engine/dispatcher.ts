import type { CallToolResult } from '@modelcontextprotocol/server';
import { isDeepStrictEqual } from 'node:util';
import { ConfirmationNeeded, ScopeError, toScopeError } from '../base/errors.ts';
import { findNamed } from '../base/find-named.ts';
import { failureReply, framingBytes, protocolError, successReply } from '../mcp/reply.ts';
import type { Session } from '../mcp/session.ts';
import { tools } from '../tools/index.ts';
import type { Call, Tool } from '../tools/tool.ts';
import { normalizeArguments, validateArguments, type Arguments } from './arguments.ts';
import { flushAudit } from './audit-log.ts';
import { auditAttempt, type Attempt } from './audit.ts';
import { admitCall } from './rate-limit.ts';
import type { Continuation, Workspace } from './workspace.ts';

export interface ToolRequest {
  args: Arguments;
  signal: AbortSignal;
  /** Whether the user has agreed to a question. */
  confirmed(question: string): boolean;
  progress(message: string): void;
}

/** A reply, and the question for the user if the call stopped for want of an answer. */
export interface Dispatched {
  reply: CallToolResult;
  question?: string;
}

export function findTool(name: string): Tool {
  return findNamed('tool', tools, name);
}

/**
 * The one way into a tool: order, limit, validate, run, render, audit, and turn what was thrown into a reply.
 * A tool that is not offered to the client still runs, and its guard names the missing right.
 */
export async function dispatch(session: Session, tool: Tool, request: ToolRequest): Promise<Dispatched> {
  const { workspace } = session;
  // Taken before the first await, so that places follow the order of arrival.
  const place = session.order.enter(tool.effect);
  const attempt: Attempt = { tool: tool.name, started: performance.now(), args: request.args };
  let { access } = workspace;
  try {
    admitCall(access);
    if (place.turn) {
      await place.turn;
      access = workspace.access;
    }
    request.signal.throwIfAborted();
    const { guard } = workspace;
    const { args: given, position } = resume(workspace, tool, normalizeArguments(tool, request.args));
    attempt.args = given;
    const args = validateArguments(tool, given);
    const call: Call<unknown> = {
      workspace,
      guard,
      signal: request.signal,
      ending: session.ending,
      budget: access.maxReplyBytes - framingBytes,
      position,
      cursorTo: (next, bytes) => workspace.cursors.issue({ method: tool.name, args: given, position: next }, bytes),
      confirm(question, howToAllow) {
        if (!request.confirmed(question)) throw new ConfirmationNeeded(question, howToAllow);
      },
      progress: (message) => request.progress(message),
      stepAside: () => place.leave(),
    };
    const result = await tool.run(args, call);
    attempt.result = result;
    return {
      reply: successReply(result, tool.render(result, guard, args), {
        structured: access.structured,
        maxBytes: access.maxReplyBytes,
      }),
    };
  } catch (error) {
    attempt.error = error;
    const reply = failureReply(toScopeError(error), access.maxReplyBytes);
    return { reply, question: error instanceof ConfirmationNeeded ? error.question : undefined };
  } finally {
    place.leave();
    attempt.cancelled = request.signal.aborted;
    auditAttempt(access, attempt);
    // A change is on record before it is reported.
    if (tool.effect !== 'inspect') flushAudit();
  }
}

/** Serves a resource, prompt or completion request in the connection's order. A failure becomes a JSON-RPC error. */
export async function inOrder<Result>(
  session: Session,
  request: { method: string; params?: Arguments },
  serve: (stepAside: () => void) => Promise<Result>,
): Promise<Result> {
  const place = session.order.enter('inspect');
  const attempt: Attempt = { tool: request.method, started: performance.now(), args: request.params ?? {} };
  const { access } = session.workspace;
  try {
    admitCall(access);
    if (place.turn) await place.turn;
    return await serve(() => place.leave());
  } catch (error) {
    attempt.error = error;
    throw protocolError(error);
  } finally {
    place.leave();
    auditAttempt(access, attempt);
  }
}

/** A cursor brings back the arguments of its first page, so they may be repeated or left out. Only `limit` may differ. */
function resume(workspace: Workspace, tool: Tool, args: Arguments): Pick<Continuation, 'args' | 'position'> {
  if (!tool.paged || args.cursor === undefined) return { args, position: undefined };
  const { cursor, ...rest } = args;
  const earlier = typeof cursor === 'string' ? workspace.cursors.get(cursor) : undefined;
  if (earlier?.method !== tool.name) {
    throw new ScopeError(
      'invalid_request',
      `This cursor has expired, or was not given to this client by ${tool.name}. Call again without it.`,
    );
  }
  const first = validateArguments(tool, earlier.args);
  const changed = Object.keys(rest).find(
    (name) => name !== 'limit' && name in first && !isDeepStrictEqual(rest[name], first[name]),
  );
  if (changed)
    throw new ScopeError(
      'invalid_request',
      `This cursor continues a call with another \`${changed}\`. Send the cursor alone, or drop it to start anew.`,
    );
  return { args: { ...earlier.args, ...('limit' in rest && { limit: rest.limit }) }, position: earlier.position };
}
