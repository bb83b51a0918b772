import { ProtocolError, ProtocolErrorCode, type CallToolResult } from '@modelcontextprotocol/server';
import { toScopeError, type ScopeError } from '../base/errors.ts';
import { cutToBytes } from '../base/text.ts';
import type { Outcome } from '../tools/tool.ts';

/** The room kept beside a tool's own text, for the line that says it was cut and for its notes. */
export const framingBytes = 700;

export const errorMetaKey = 'scopefs/error';
const exitCodeMetaKey = 'scopefs/exit_code';

/** Tools keep to their budget; this holds the limit even where one does not. */
function bounded(text: string, maxBytes: number): string {
  const wellFormed = text.toWellFormed();
  if (cutToBytes(wellFormed, maxBytes).length === wellFormed.length) return wellFormed;
  const notice = `[cut: only the first ${maxBytes} bytes of the reply fit. Ask for less at a time.]\n`;
  return notice + cutToBytes(wellFormed, maxBytes - notice.length);
}

export function successReply(
  outcome: Outcome,
  body: string,
  form: { structured: boolean; maxBytes: number },
): CallToolResult {
  const { cut, next_cursor, notes, exit_code, media } = outcome;
  const lines = notes?.map((note) => `[${note}]`) ?? [];
  if (cut !== undefined || next_cursor !== undefined) {
    lines.unshift(
      `[cut: ${cut ?? 'there is more.'}${next_cursor === undefined ? '' : ` next_cursor: ${next_cursor}`}]`,
    );
  }
  if (body !== '') lines.push(body);
  const reply: CallToolResult = { content: [{ type: 'text', text: bounded(lines.join('\n'), form.maxBytes) }] };
  if (media) reply.content.push(...media);
  if (form.structured) reply.structuredContent = { ...outcome, media: undefined };
  if (exit_code !== undefined) reply._meta = { [exitCodeMetaKey]: exit_code };
  return reply;
}

/** The error's data goes in `_meta`, because older clients throw on structured content that is off the schema. */
export function failureReply({ code, message: full, details }: ScopeError, maxBytes: number): CallToolResult {
  const room = maxBytes - code.length - ': …'.length - 2;
  const kept = cutToBytes(full.toWellFormed(), room);
  const message = kept.length < full.length ? `${kept}…` : kept;
  return {
    content: [{ type: 'text', text: `${code}: ${message}` }],
    isError: true,
    _meta: { [errorMetaKey]: { code, message, details } },
  };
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
