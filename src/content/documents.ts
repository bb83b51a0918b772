import { LRUCache } from 'lru-cache';
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { ScopeError, systemCode } from '../base/errors.ts';
import { limits, MiB, SECOND } from '../base/limits.ts';
import { isWithinTick, stampOf } from '../base/stamp.ts';
import { formatBytes } from '../base/text.ts';
import type { FileHandle } from '../system/file-handle.ts';
import { builtFile } from '../system/installation.ts';
import type { Format } from './formats/format.ts';

export interface ParseRequest {
  format: string;
  bytes: Uint8Array;
  /** What the document is to read as. */
  text?: string;
}
export type ParseReply = { pages: string[] } | { bytes: Uint8Array } | { code: ScopeError['code']; message: string };

const idleMs = 10 * SECOND;

/** The text of documents. Parsers meet hostile files, so they run in a worker with limits, one document at a time. */
class Documents {
  /** Only a caller who has opened a file can ask for it, so this tells no client of another's files. */
  readonly #cache = new LRUCache<string, string[]>({
    maxSize: limits.documentCacheBytes,
    sizeCalculation: (pages) =>
      Math.min(
        limits.documentCacheBytes,
        pages.reduce((sum, page) => sum + page.length * 2, 256),
      ),
  });
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** The text of each page. It has done with the file once it returns. */
  async pagesOf(file: FileHandle, format: Format, signal: AbortSignal): Promise<string[]> {
    if (file.size > limits.documentBytes)
      throw new ScopeError(
        'limit_exceeded',
        `The document is over ${formatBytes(limits.documentBytes)}. Split it first.`,
      );
    const key = `${format.name} ${file.stats.dev} ${stampOf(file.stats)}`;
    const known = this.#cache.get(key);
    if (known) return known;
    const isSettled = !isWithinTick(file.stats.ctimeMs);
    const request = { format: format.name, bytes: file.read() };
    const parsed = this.#ask<{ pages: string[] }>(request, signal).then(({ pages }) => pages);
    if (isSettled) this.#cache.set(key, await parsed);
    return parsed;
  }

  /** The text of a document that can be edited, as `read` shows it. */
  async textOf(bytes: Uint8Array, format: Format, signal: AbortSignal): Promise<string> {
    return (await this.#ask<{ pages: string[] }>({ format: format.name, bytes }, signal)).pages.join('');
  }

  /** A document's bytes, changed so that it reads as `text`. */
  async rewrite(bytes: Uint8Array, format: Format, text: string, signal: AbortSignal): Promise<Uint8Array> {
    return (await this.#ask<{ bytes: Uint8Array }>({ format: format.name, bytes, text }, signal)).bytes;
  }

  #ask<Reply extends ParseReply>(request: ParseRequest, signal: AbortSignal): Promise<Reply> {
    const parsed = this.#queue.then(() => this.#parse(request, signal));
    this.#queue = parsed.catch(() => {});
    return parsed as Promise<Reply>;
  }

  close(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }

  #start(): Worker {
    const started = new Worker(builtFile('documents.worker.cjs'), {
      resourceLimits: { maxOldGenerationSizeMb: limits.documentMemoryBytes / MiB },
      env: {},
      execArgv: [],
      // Stdout belongs to the protocol, whatever a library prints.
      stdout: true,
      stderr: true,
    });
    started.stdout.resume();
    started.stderr.resume();
    return started.on('error', () => this.#worker === started && this.close());
  }

  async #parse(request: ParseRequest, signal: AbortSignal): Promise<ParseReply> {
    signal.throwIfAborted();
    clearTimeout(this.#idleTimer);
    const limit = new AbortController();
    const deadline = Date.now() + limits.documentMs;
    const mostMemory = process.memoryUsage.rss() + limits.documentMemoryBytes;
    // A worker's own limit covers its heap, but not the buffers into which a compressed stream unfolds.
    const watch = setInterval(
      () => (Date.now() > deadline || process.memoryUsage.rss() > mostMemory) && limit.abort(),
      50,
    );
    const worker = (this.#worker ??= this.#start());
    worker.postMessage(request);
    let reply: ParseReply;
    try {
      [reply] = (await once(worker, 'message', { signal: AbortSignal.any([signal, limit.signal]) })) as [ParseReply];
    } catch (error) {
      this.close();
      if (!limit.signal.aborted && systemCode(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      const [code, excess] =
        Date.now() > deadline ? (['timeout', 'time'] as const) : (['limit_exceeded', 'memory'] as const);
      throw new ScopeError(code, `The document needs too much ${excess} to parse. Split it, or export it as text.`);
    } finally {
      clearInterval(watch);
    }
    this.#idleTimer = setTimeout(() => this.close(), idleMs).unref();
    if (!('code' in reply)) return reply;
    throw new ScopeError(reply.code, reply.message);
  }
}

export const createDocuments = (): Documents => new Documents();
