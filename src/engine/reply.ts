import { ConfirmationNeeded, toScopeError, type ScopeError } from '../base/errors.ts';
import { cutToBytes } from '../base/text.ts';
import type { Outcome } from '../tools/tool.ts';

/** How a call ended, and its text for a model. */
export type Reply = Success | Failure;

export interface Success {
  text: string;
  result: Outcome & Record<string, unknown>;
  error?: undefined;
}

export interface Failure {
  text: string;
  result?: undefined;
  error: Pick<ScopeError, 'code' | 'message' | 'details'>;
  /** For the user, if the call stopped for want of an answer. */
  question?: string;
}

/** The room kept beside a tool's own text, for the line that says it was cut and for its notes. */
export const framingBytes = 700;

/** Tools keep to their budget; this holds the limit even where one does not. */
function bounded(text: string, maxBytes: number): string {
  const wellFormed = text.toWellFormed();
  if (cutToBytes(wellFormed, maxBytes).length === wellFormed.length) return wellFormed;
  const notice = `[cut: only the first ${maxBytes} bytes of the reply fit. Ask for less at a time.]\n`;
  return notice + cutToBytes(wellFormed, maxBytes - notice.length);
}

export function successOf(result: Success['result'], body: string, maxBytes: number): Success {
  const { cut, next_cursor, notes } = result;
  const lines = notes?.map((note) => `[${note}]`) ?? [];
  if (cut !== undefined || next_cursor !== undefined) {
    lines.unshift(
      `[cut: ${cut ?? 'there is more.'}${next_cursor === undefined ? '' : ` next_cursor: ${next_cursor}`}]`,
    );
  }
  if (body !== '') lines.push(body);
  return { result, text: bounded(lines.join('\n'), maxBytes) };
}

export function failureOf(thrown: unknown, maxBytes: number): Failure {
  const { code, message: full, details } = toScopeError(thrown);
  const room = maxBytes - code.length - ': …'.length - 2;
  const kept = cutToBytes(full.toWellFormed(), room);
  const message = kept.length < full.length ? `${kept}…` : kept;
  const question = thrown instanceof ConfirmationNeeded ? thrown.question : undefined;
  return { text: `${code}: ${message}`, error: { code, message, details }, question };
}
