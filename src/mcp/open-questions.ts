import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/server';

/** Our questions that a client has not answered. Once nobody is left to, each is answered as a host without a terminal would. */
export class OpenQuestions {
  readonly #ids = new Set<RequestId>();
  #isEnded = false;

  constructor(private readonly deliver: (answer: JSONRPCMessage) => void) {}

  sent(message: JSONRPCMessage): void {
    if (!('method' in message && 'id' in message)) return;
    this.#ids.add(message.id);
    if (this.#isEnded) this.end();
  }

  answered(id: unknown): void {
    this.#ids.delete(id as RequestId);
  }

  end(): void {
    this.#isEnded = true;
    for (const id of this.#ids)
      queueMicrotask(() => this.deliver({ jsonrpc: '2.0', id, result: { action: 'cancel' } }));
    this.#ids.clear();
  }
}
