import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { explain } from '../base/errors.ts';

/** A failure as a JSON-RPC error, for the methods whose results cannot carry one. */
export function protocolError(error: unknown): ProtocolError {
  if (error instanceof ProtocolError) return error;
  const { code, message, details } = explain(error);
  const number = code === 'server_error' ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidParams;
  return new ProtocolError(number, `${code}: ${message}`, { ...details, code });
}
