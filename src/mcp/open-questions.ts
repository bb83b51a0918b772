import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/server';
import type { Waits } from '../engine/waits.ts';

/** Our questions that a client has not answered. Once nobody is left to, each is answered as a host without a terminal would. */
export class OpenQuestions {
  /** The way to end each one's wait. */
  readonly #open = new Map<RequestId, () => void>();
  #isEnded = false;

  constructor(
    private readonly waits: Waits,
    private readonly deliver: (answer: JSONRPCMessage) => void,
  ) {}

  sent(message: JSONRPCMessage): void {
    if (!('method' in message)) return;
    // The SDK withdraws a question that has timed out, or whose call is cancelled.
    if (message.method === 'notifications/cancelled') this.answered(message.params?.requestId);
    if (!('id' in message)) return;
    this.#open.set(message.id, this.waits.begin());
    if (this.#isEnded) this.end();
  }

  answered(id: unknown): void {
    this.#open.get(id as RequestId)?.();
    this.#open.delete(id as RequestId);
  }

  end(): void {
    this.#isEnded = true;
    for (const id of this.#open.keys()) {
      this.answered(id);
      queueMicrotask(() => this.deliver({ jsonrpc: '2.0', id, result: { action: 'cancel' } }));
    }
  }
}
