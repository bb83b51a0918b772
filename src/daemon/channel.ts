import type { Socket } from 'node:net';
import { parseJsonIfValid } from '../base/text.ts';
import type { Message } from './messages.ts';

const headerBytes = 5;
const frameTypes = { bytes: 0, message: 1 };

/**
 * A byte stream and messages over one socket, as frames of a type, a length and a body. A bare socket would not do:
 * a named pipe cannot be half closed, and neither side could tell the other's end from its death.
 */
export class Channel {
  onBytes: (bytes: Buffer) => void = () => {};
  onMessage: (message: Message) => void = () => {};
  readonly closed: Promise<void>;

  #chunks: Buffer[] = [];
  #buffered = 0;
  #needed = headerBytes;

  constructor(readonly socket: Socket) {
    this.closed = new Promise((resolve) => socket.on('close', () => resolve()));
    // `close` follows, and says all that matters.
    socket.on('error', () => {});
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
  }

  send(message: Message): void {
    this.#write(frameTypes.message, JSON.stringify(message));
  }

  /** False when the other side is behind. `written` is called once the system has taken the bytes. */
  sendBytes(bytes: Buffer | string, written?: (error?: Error | null) => void): boolean {
    return this.#write(frameTypes.bytes, bytes, written);
  }

  #write(type: number, body: Buffer | string, written?: (error?: Error | null) => void): boolean {
    const length = Buffer.byteLength(body);
    const frame = Buffer.allocUnsafe(headerBytes + length);
    frame[0] = type;
    frame.writeUInt32BE(length, 1);
    if (typeof body === 'string') frame.write(body, headerBytes);
    else body.copy(frame, headerBytes);
    return this.socket.write(frame, written);
  }

  #receive(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#buffered += chunk.length;
    if (this.#buffered < this.#needed) return;
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      this.#needed = headerBytes + (rest.length < headerBytes ? 0 : rest.readUInt32BE(1));
      if (rest.length < this.#needed) break;
      this.#deliver(rest[0]!, rest.subarray(headerBytes, this.#needed));
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length === 0 ? [] : [rest];
    this.#buffered = rest.length;
  }

  #deliver(type: number, body: Buffer): void {
    if (type === frameTypes.bytes) return this.onBytes(body);
    const message = parseMessage(body);
    if (message) this.onMessage(message);
    else this.socket.destroy();
  }
}

function parseMessage(body: Buffer): Message | undefined {
  return parseJsonIfValid(body.toString()) as Message | undefined;
}
