import {
  INVALID_REQUEST,
  SUBSCRIPTION_ID_META_KEY,
  type JSONRPCErrorResponse,
  type JSONRPCMessage,
  type JSONRPCNotification,
  type JSONRPCRequest,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server';
import type { Readable, Writable } from 'node:stream';
import { limits, MiB } from '../../base/limits.ts';
import type { Waits } from '../../engine/waits.ts';
import { OpenQuestions } from '../open-questions.ts';
import { exitStatusOf } from '../reply.ts';
import { LineSplitter, type OversizedLine } from './line-splitter.ts';
import { errorResponse, LineParser } from './parse-line.ts';

export interface LineTransportOptions {
  /** Serve one request at a time, and refuse the rest after a failure. */
  failFast: boolean;
  waits: Waits;
  /** Sees each message just before the SDK would, and gives whether it has taken care of it. */
  intercept(message: JSONRPCMessage): boolean;
  /** No more input will come. */
  onInputEnd(): void;
  /** Every request has been answered after the end of input, or the reader is gone. */
  onFinished(): void;
}

/** Reading goes this far ahead of serving, so that a cancellation or an answer can pass the requests that wait. */
const readAheadBytes = MiB;
/** Roughly what a waiting line takes beside its text, so that a flood of tiny ones is bounded too. */
const bytesPerLine = 200;

/** JSON-RPC, one message a line, over any pair of streams. Unlike the SDK's own it answers every line, to the last. */
export class LineTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  /** Whether any request has failed, under `failFast`. */
  failed = false;

  readonly #waiting: { message: JSONRPCRequest | JSONRPCErrorResponse; bytes: number }[] = [];
  #waitingBytes = 0;
  /** A list, since a script may use one id for every line. */
  readonly #serving: RequestId[] = [];
  readonly #questions: OpenQuestions;
  readonly #parser = new LineParser();
  /** Change notifications for a reader that has stalled. A repeat tells it nothing more, so it is kept once. */
  readonly #heldBack = new Set<string>();
  #hasServed = false;
  #advanceScheduled = false;
  #inputEnded = false;
  #finished = false;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
    private readonly options: LineTransportOptions,
  ) {
    this.#questions = new OpenQuestions(options.waits, (answer) => this.#deliver(answer));
    options.waits.onBegin = () => this.#advanceSoon();
  }

  start(): Promise<void> {
    const splitter = new LineSplitter(limits.messageBytes, (line) => this.#receive(line));
    const endInput = (): void => {
      if (this.#inputEnded) return;
      splitter.end();
      this.#inputEnded = true;
      this.options.onInputEnd();
      this.#questions.end();
      this.#advance();
    };
    this.input.on('data', (chunk: Buffer) => {
      splitter.push(chunk);
      this.#advance();
    });
    this.input.on('end', endInput).on('close', endInput).on('error', endInput);
    this.output.on('drain', () => {
      this.#writeHeldBack();
      this.#advance();
    });
    this.output.on('error', () => this.#finish()).on('close', () => this.#finish());
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    if ('method' in message && !('id' in message)) {
      this.#notify(message);
    } else {
      this.#write(message);
      if (!('method' in message)) this.#settle(message.id);
    }
    this.#questions.sent(message);
    return Promise.resolve();
  }

  #notify(notification: JSONRPCNotification): void {
    const { method, params } = notification;
    if (method === 'notifications/subscriptions/acknowledged') {
      this.#write(notification);
      // The request itself is answered only when the connection closes.
      this.#settle(params?._meta?.[SUBSCRIPTION_ID_META_KEY] as RequestId);
    } else if (!this.output.writableNeedDrain) this.#write(notification);
    else if (method !== 'notifications/progress') this.#heldBack.add(`${JSON.stringify(notification)}\n`);
  }

  close(): Promise<void> {
    this.onclose?.();
    return Promise.resolve();
  }

  #write(message: JSONRPCMessage): void {
    if (this.options.failFast && ('error' in message || ('result' in message && exitStatusOf(message.result) !== 0)))
      this.failed = true;
    this.#writeHeldBack();
    if (this.output.writable) this.output.write(`${JSON.stringify(message)}\n`);
  }

  #writeHeldBack(): void {
    if (this.#heldBack.size === 0) return;
    if (this.output.writable) this.output.write([...this.#heldBack].join(''));
    this.#heldBack.clear();
  }

  #receive(line: Buffer | OversizedLine): void {
    const parsed = this.#parser.parse(line);
    if (!parsed) return;
    const bytes = bytesPerLine + (Buffer.isBuffer(line) ? line.length : 0);
    if ('rejection' in parsed) return this.#enqueue(parsed.rejection, bytes);
    const { message } = parsed;
    if ('method' in message && 'id' in message) return this.#enqueue(message, bytes);

    if (!('method' in message)) this.#questions.answered(message.id);
    else if (message.method === 'notifications/cancelled') this.#cancel(message.params?.requestId as RequestId);
    else return;
    // The SDK picks the era by the first message that it sees, which must be a request.
    if (this.#hasServed) this.#deliver(message);
  }

  #enqueue(message: JSONRPCRequest | JSONRPCErrorResponse, bytes: number): void {
    this.#waiting.push({ message, bytes });
    this.#waitingBytes += bytes;
  }

  /** A cancelled request gets no reply. */
  #cancel(id: RequestId): void {
    const index = this.#waiting.findIndex(({ message }) => 'method' in message && message.id === id);
    if (index === -1) this.#settle(id);
    else this.#waitingBytes -= this.#waiting.splice(index, 1)[0]!.bytes;
  }

  #settle(id: RequestId | undefined): void {
    const index = this.#serving.indexOf(id as RequestId);
    if (index !== -1) this.#serving.splice(index, 1);
    if (this.#waiting.length > 0 || this.#inputEnded) this.#advanceSoon();
  }

  #deliver(message: JSONRPCMessage): void {
    if (!this.options.intercept(message)) this.onmessage?.(message);
  }

  /** Starts one request in each turn of the event loop, so that a full pipe neither floods the reader nor starves others. */
  #advance(): void {
    if (this.#finished) return;
    const hasRoom =
      this.#serving.length < (this.options.failFast ? 1 : this.options.waits.places) && !this.output.writableNeedDrain;
    const next = hasRoom ? this.#waiting.shift() : undefined;
    if (next) {
      this.#waitingBytes -= next.bytes;
      this.#serve(next.message);
      if (this.#waiting.length > 0 || this.#inputEnded) this.#advanceSoon();
    } else if (this.#inputEnded && this.#waiting.length === 0 && this.#serving.length === 0) {
      this.#finish();
    }
    if (this.#waitingBytes > readAheadBytes) this.input.pause();
    else if (this.input.isPaused()) this.input.resume();
  }

  #advanceSoon(): void {
    if (this.#advanceScheduled) return;
    this.#advanceScheduled = true;
    setImmediate(() => {
      this.#advanceScheduled = false;
      this.#advance();
    });
  }

  #serve(message: JSONRPCRequest | JSONRPCErrorResponse): void {
    if ('error' in message) return this.#write(message);
    if (this.failed)
      return this.#write(
        errorResponse(message.id, INVALID_REQUEST, 'Not run: an earlier request failed, and --fail-fast is set.'),
      );
    this.#hasServed = true;
    this.#serving.push(message.id);
    this.#deliver(message);
  }

  #finish(): void {
    if (this.#finished) return;
    this.#finished = true;
    this.options.onFinished();
  }
}
