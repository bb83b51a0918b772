import { ProtocolError, ProtocolErrorCode, type CallToolResult } from '@modelcontextprotocol/server';
import { toScopeError } from '../base/errors.ts';
import type { Reply } from '../engine/reply.ts';

const exitCodeMetaKey = 'scopefs/exit_code';

export function toolResult({ text, result, error }: Reply, structured: boolean): CallToolResult {
  const reply: CallToolResult = { content: [{ type: 'text', text }] };
  // Older clients throw on structured content that is off the schema.
  if (error) return { ...reply, isError: true, _meta: { 'scopefs/error': error } };
  if (result.media) reply.content.push(...result.media);
  if (structured) reply.structuredContent = { ...result, media: undefined };
  if (result.exit_code !== undefined) reply._meta = { [exitCodeMetaKey]: result.exit_code };
  return reply;
}

/** The status that a shell should see for a result. */
export function exitStatusOf(result: { isError?: unknown; _meta?: Record<string, unknown> }): number {
  return result.isError ? 1 : Number(result._meta?.[exitCodeMetaKey] ?? 0);
}

/** A failure as a JSON-RPC error, for the methods whose results cannot carry one. */
export function protocolError(error: unknown): ProtocolError {
  if (error instanceof ProtocolError) return error;
  const { code, message, details } = toScopeError(error);
  const number = code === 'server_error' ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidParams;
  return new ProtocolError(number, `${code}: ${message}`, { ...details, code });
}
