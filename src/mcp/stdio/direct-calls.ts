import {
  classifyInboundRequest,
  PROTOCOL_VERSION_META_KEY,
  SERVER_INFO_META_KEY,
  type CallToolResult,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
} from '@modelcontextprotocol/server';
import { fastPath } from '../../base/fast-path.ts';
import { tools } from '../../tools/index.ts';
import type { Arguments } from '../../tools/tool.ts';
import { toolResult } from '../reply.ts';
import { serverInfo } from '../server.ts';
import type { Session } from '../session.ts';
import { progressSender } from '../tool-calls.ts';

interface PlainCall extends JSONRPCRequest {
  params: { name: string; arguments?: Arguments; _meta?: Record<string, unknown> & { progressToken?: RequestId } };
}

const modernRevision = '2026-07-28';
const envelopeKey = /^io\.modelcontextprotocol\/(protocolVersion|clientCapabilities|clientInfo|logLevel)$/;
const inspectingTools = new Map(tools.filter((tool) => tool.effect === 'inspect').map((tool) => [tool.name, tool]));

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function isId(value: unknown): boolean {
  return typeof value === 'string' || Number.isSafeInteger(value);
}

/** A valid `tools/call` with a name, arguments, `_meta` and nothing else. */
export function isPlainCall(value: unknown): value is PlainCall {
  if (!isObject(value) || value.method !== 'tools/call' || value.jsonrpc !== '2.0' || !isId(value.id)) return false;
  const { params } = value;
  if (!isObject(params) || typeof params.name !== 'string' || Object.keys(value).length !== 4) return false;
  return (
    Object.keys(params).every(
      (key) => key === 'name' || ((key === 'arguments' || key === '_meta') && isObject(params[key])),
    ) && isId({ progressToken: 0, ...(params._meta as object) }.progressToken)
  );
}

/**
 * Takes plain calls of inspecting tools straight to the dispatcher. The SDK checks each message against a dozen
 * schemas on its way in and out, which takes longer than a small read. These calls need none of what it adds: they
 * never ask the user, and the era is settled. Any other message, or any doubt, is the SDK's.
 */
export class DirectCalls {
  /** The era that the SDK has chosen for the connection, once it has. */
  era: 'modern' | 'legacy' | undefined;
  readonly #running = new Set<{ id: RequestId; controller: AbortController }>();
  /** A signal is slow to make, and one that was not aborted is as good as new. */
  #spare: AbortController | undefined;
  /** The last that the SDK has found valid. A client sends the same with each request. */
  #envelope: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly send: (message: JSONRPCMessage) => Promise<void>,
  ) {}

  /** Gives whether the message is taken care of. */
  take(message: JSONRPCMessage): boolean {
    if ('method' in message && message.method === 'notifications/cancelled') {
      for (const { id, controller } of this.#running) if (id === message.params?.requestId) controller.abort();
    }
    if (!isPlainCall(message) || !inspectingTools.has(message.params.name) || !this.#fitsEra(message)) return false;
    return fastPath('direct-call', () => Boolean(this.#serve(message))) ?? false;
  }

  /** For when nobody is left to read the replies. */
  cancelAll(): void {
    for (const { controller } of this.#running) controller.abort();
  }

  #fitsEra(call: PlainCall): boolean {
    const { _meta = {} } = call.params;
    const reserved = Object.keys(_meta).filter((key) => key.startsWith('io.modelcontextprotocol/'));
    if (this.era !== 'modern') return this.era === 'legacy' && reserved.length === 0;
    const envelope = JSON.stringify(reserved.map((key) => [key, _meta[key]]));
    if (envelope === this.#envelope) return true;
    const isValid =
      _meta[PROTOCOL_VERSION_META_KEY] === modernRevision &&
      reserved.every((key) => envelopeKey.test(key)) &&
      classifyInboundRequest({ httpMethod: 'POST', body: call }).kind === 'modern';
    if (isValid) this.#envelope = envelope;
    return isValid;
  }

  async #serve({ id, params }: PlainCall): Promise<void> {
    const call = { id, controller: this.#spare ?? new AbortController() };
    const { signal } = call.controller;
    this.#spare = undefined;
    this.#running.add(call);
    const reply = await this.session.call(inspectingTools.get(params.name)!, {
      args: params.arguments ?? {},
      signal,
      progress: progressSender(params._meta?.progressToken, (notification) =>
        this.send({ jsonrpc: '2.0', ...notification }),
      ),
    });
    this.#running.delete(call);
    if (signal.aborted) return;
    this.#spare = call.controller;
    const result = toolResult(reply, this.session.workspace.access.structured);
    await this.send({ jsonrpc: '2.0', id, result: this.era === 'modern' ? completed(result) : result });
  }
}

function completed(reply: CallToolResult): CallToolResult {
  return Object.assign(reply, {
    resultType: 'complete',
    _meta: { ...reply._meta, [SERVER_INFO_META_KEY]: serverInfo },
  });
}
