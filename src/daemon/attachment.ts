import { Readable, Writable } from 'node:stream';
import type { Workspace } from '../engine/workspace.ts';
import { serveConnection } from '../mcp/stdio/connection.ts';
import type { Channel } from './channel.ts';

/** A front's connection, served as stdio is. */
export class Attachment {
  /** Settles when the front has had all its replies, or is gone. */
  readonly finished: Promise<void>;
  readonly #input: Readable;
  #inputEnded = false;
  #cutShort = false;

  constructor(
    private readonly channel: Channel,
    readonly workspace: Workspace,
    readonly pid: number,
  ) {
    const { socket } = channel;
    this.#input = new Readable({ read: () => socket.resume() });
    channel.onBytes = (bytes) => this.#inputEnded || this.#input.push(bytes) || socket.pause();
    channel.onMessage = ({ kind }) => kind === 'end' && this.#endInput();
    this.finished = this.#serve();
  }

  /** Takes no more requests. Those that were read are answered. */
  stop(): void {
    this.#cutShort ||= !this.#inputEnded;
    this.#endInput();
  }

  #endInput(): void {
    if (!this.#inputEnded) this.#input.push(null);
    this.#inputEnded = true;
    this.channel.socket.resume();
  }

  async #serve(): Promise<void> {
    const { channel } = this;
    const output = new Writable({
      decodeStrings: false,
      write: (text: string, _, done) => channel.sendBytes(text, done),
    });
    // With its reader gone, the connection cancels what it was doing.
    void channel.closed.then(() => output.destroy());

    const status = await serveConnection(this.workspace, this.#input, output);
    this.workspace.close();
    this.#endInput();
    await Promise.race([new Promise((resolve) => output.end(resolve)), channel.closed]);
    if (this.#cutShort) channel.send({ kind: 'warning', text: 'The daemon was stopped. Restart this server.' });
    channel.send({ kind: 'exit', status: this.#cutShort ? 1 : status });
    channel.socket.end();
    await channel.closed;
  }
}
