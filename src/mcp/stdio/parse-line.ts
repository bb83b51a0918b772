import {
  INVALID_REQUEST,
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  PARSE_ERROR,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  type RequestId,
} from '@modelcontextprotocol/server';
import { isUtf8 } from 'node:buffer';
import { limits } from '../../base/limits.ts';
import { formatBytes } from '../../base/text.ts';
import { isPlainCall } from './direct-calls.ts';
import type { OversizedLine } from './line-splitter.ts';

/** A message to serve, or the error that answers a line which is none. */
export type ParsedLine = { message: JSONRPCMessage } | { rejection: JSONRPCErrorResponse };

/** MCP's schema leaves out an id that is not known, where plain JSON-RPC has null. */
export function errorResponse(id: RequestId | undefined, code: number, message: string): JSONRPCErrorResponse {
  return { jsonrpc: '2.0', ...(id !== undefined && { id }), error: { code, message } };
}

/** Nothing, for a blank line. */
export function parseLine(line: Buffer | OversizedLine): ParsedLine | undefined {
  const reject = (code: number, message: string, id?: RequestId): ParsedLine => ({
    rejection: errorResponse(id, code, message),
  });
  if (!Buffer.isBuffer(line)) {
    return reject(
      INVALID_REQUEST,
      `limit_exceeded: The message is over ${formatBytes(limits.messageBytes)}. Send large content in parts, with append.`,
      idAtEnds(line),
    );
  }
  if (!isUtf8(line)) return reject(PARSE_ERROR, 'Parse error: the line is not UTF-8. Send JSON encoded as UTF-8.');
  // `trim` also takes a byte order mark and a carriage return.
  const text = line.toString().trim();
  if (text === '') return undefined;

  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return reject(
      PARSE_ERROR,
      `Parse error: ${(error as Error).message.toWellFormed()}. Send each JSON object whole on one line, as \`jq -c .\` prints it.`,
    );
  }
  if (isPlainCall(value) || isJSONRPCRequest(value) || isJSONRPCNotification(value) || isJSONRPCResponse(value))
    return { message: value };
  if (Array.isArray(value))
    return reject(INVALID_REQUEST, 'Invalid request: batches are not supported. Send one request on each line.');
  const id = (value as { id?: unknown } | null)?.id;
  return reject(
    INVALID_REQUEST,
    'Invalid request: a request has "jsonrpc": "2.0", a string or integer "id", a string "method", an optional object "params", and nothing else.',
    typeof id === 'string' || Number.isSafeInteger(id) ? (id as RequestId) : undefined,
  );
}

/** Parses the lines of one stream. A message that is spread over many, as pretty-printed JSON is, gets a single error. */
export class LineParser {
  #isInSpreadMessage = false;

  parse(line: Buffer | OversizedLine): ParsedLine | undefined {
    const parsed = parseLine(line);
    if (!parsed) return undefined;
    const error = 'rejection' in parsed && parsed.rejection.id === undefined ? parsed.rejection.error : undefined;
    const text = error && Buffer.isBuffer(line) ? line.toString() : '';
    if (this.#isInSpreadMessage && /^([ \t"]|[}\]]\s*$)/.test(text)) return undefined;
    this.#isInSpreadMessage = error?.code === PARSE_ERROR && /^\s*[{[]/.test(text);
    return parsed;
  }
}

/** The id of a request, when only plain members stand between it and either end of the line. */
function idAtEnds({ head, tail }: OversizedLine): RequestId | undefined {
  const plain = String.raw`\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*`;
  const id = String.raw`\s*"id"\s*:\s*(?:(-?\d{1,15})|"([^"\\]*)")\s*`;
  const found =
    new RegExp(String.raw`^\s*\{(?:${plain},)*${id},`).exec(head.toString()) ??
    new RegExp(String.raw`,${id}(?:,${plain})*\}\s*$`).exec(tail.toString());
  return found?.[1] === undefined ? found?.[2] : Number(found[1]);
}
