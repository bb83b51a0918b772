import { LRUCache } from 'lru-cache';
import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import type { Runtime } from '../base/runtime.ts';
import { isWithinTick, stampOf } from '../base/stamp.ts';
import { formatBytes } from '../base/text.ts';
import type { Stats } from '../system/file-handle.ts';
import type { DrawOptions, Drawn, JobName, JobRequest, ResultOf, TextOptions } from './documents-jobs.ts';
import type { Picture } from './documents-pictures.ts';
import { ParserPool, type Job } from './documents-pool.ts';
import { ExtractionStore, pack, unpack, type DocumentText, type Extraction } from './documents-text.ts';
import type { Format } from './formats/format.ts';
import type { ByteSource } from './lines.ts';

/** An open file, or a member of one. */
export interface DocumentSource extends ByteSource {
  /** Of the file on disk, when it was opened. */
  stats: Stats;
  statNow(): Stats;
  /** Its path inside that file. */
  member?: string;
}

/** An extraction that is under way. It goes on if nobody waits, so that it is there for the next call. */
export type Pending = Omit<Job<DocumentText>, 'cancel'>;

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** What documents and pictures hold. Only a caller who has opened a file can ask, so no client learns of another's files. */
export class Documents {
  readonly #pool = new ParserPool();
  readonly #memory = new LRUCache<string, Extraction>({ maxSize: limits.documentCacheBytes });
  readonly #pending = new Map<string, Pending>();
  readonly #store: ExtractionStore;

  constructor(stateFolder: string) {
    this.#store = new ExtractionStore(stateFolder);
  }

  /** How many documents are parsed side by side. */
  get width(): number {
    return this.#pool.size;
  }

  /** The text, if it is kept. A failure that is kept is thrown. */
  kept(source: DocumentSource, format: Format, options: TextOptions = {}): DocumentText | undefined {
    const key = keyOf(source, options);
    const packed = this.#memory.has(key) || options.ranges ? undefined : this.#store.get(key);
    const known = packed ? this.#remember(key, packed) : this.#memory.get(key);
    if (known?.format !== format.name) return undefined;
    if ('pages' in known) return known;
    const { code, message, until = Infinity } = known.failure;
    if (Date.now() < until) throw new ScopeError(code, message);
    return undefined;
  }

  /** Starts to extract the text, unless that is under way. It has done with the file once it returns. */
  extract(source: DocumentSource, format: Format, options: TextOptions = {}): Pending {
    const key = keyOf(source, options);
    const jobKey = `${format.name} ${key}`;
    const shared = this.#pending.get(jobKey);
    if (shared) return shared;
    const wasSettled = !isWithinTick(source.stats.ctimeMs);
    const job = this.#pool.run({ job: 'text', format: format.name, bytes: bytesOf(source), argument: options });
    const isSettled = wasSettled && stampOf(source.statNow()) === stampOf(source.stats);

    const keep = (packed: Buffer): Extraction => {
      if (!isSettled) return unpack(packed);
      if (!options.ranges) this.#store.set(key, packed);
      return this.#remember(key, packed);
    };
    const result = job.result.then(
      (packed) => keep(asBuffer(packed)) as DocumentText,
      (error: ScopeError) => {
        const { code, message } = error;
        const until = code === 'timeout' ? Date.now() + limits.documentTimeoutKeptMs : undefined;
        if (code !== 'server_error') keep(pack({ format: format.name, failure: { code, message, until } }));
        throw error;
      },
    );
    const pending = { ...job, result };
    if (isSettled) this.#pending.set(jobKey, pending);
    void result.catch(() => {}).then(() => isSettled && this.#pending.delete(jobKey));
    return pending;
  }

  /** The text of a document that can be edited, as `read` shows it. */
  async textOf(bytes: Uint8Array, format: Format, signal: AbortSignal): Promise<string> {
    const packed = await this.#ask({ job: 'text', format: format.name, bytes, argument: {} }, signal);
    return (unpack(asBuffer(packed)) as DocumentText).pages.map((page) => page.bytes.toString()).join('');
  }

  /** A document's bytes, changed so that it reads as `text`. */
  rewrite(bytes: Uint8Array, format: Format, text: string, signal: AbortSignal): Promise<Uint8Array> {
    return this.#ask({ job: 'rewrite', format: format.name, bytes, argument: text }, signal);
  }

  async member(archive: ByteSource, format: Format, name: string, signal: AbortSignal): Promise<Buffer | undefined> {
    const found = await this.#ask(
      { job: 'unpack', format: format.name, bytes: bytesOf(archive), argument: name },
      signal,
    );
    return found && asBuffer(found);
  }

  picture(source: ByteSource, format: Format, mostBytes: number, signal: AbortSignal): Promise<Picture> {
    return this.#ask({ job: 'picture', format: format.name, bytes: bytesOf(source), argument: mostBytes }, signal);
  }

  draw(source: ByteSource, format: Format, options: DrawOptions, signal: AbortSignal): Promise<Drawn> {
    return this.#ask({ job: 'draw', format: format.name, bytes: bytesOf(source), argument: options }, signal);
  }

  close(): void {
    this.#pool.close();
  }

  #remember(key: string, packed: Buffer): Extraction {
    const extraction = unpack(packed);
    const pages = 'pages' in extraction ? extraction.pages.length : 0;
    this.#memory.set(key, extraction, { size: Math.min(limits.documentCacheBytes, packed.length + 200 * (pages + 1)) });
    return extraction;
  }

  /** For work that only this caller needs. */
  async #ask<Name extends JobName>(request: JobRequest<Name>, signal: AbortSignal): Promise<ResultOf<Name>> {
    signal.throwIfAborted();
    const job = this.#pool.run(request);
    job.hurry();
    const cancel = (): void => job.cancel(signal.reason);
    signal.addEventListener('abort', cancel);
    try {
      return await job.result;
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }
}

/** A file's whole text is kept under its stamp alone, which is all that an index knows of it. */
function keyOf({ stats, member }: DocumentSource, { formulas, ranges }: TextOptions): string {
  const isPlain = member === undefined && !formulas && !ranges;
  return isPlain ? String(stampOf(stats)) : JSON.stringify([stampOf(stats), member, formulas, ranges?.join(' ')]);
}

function bytesOf(source: ByteSource): Buffer {
  if (source.size <= limits.documentBytes) return source.read(0, source.size);
  throw new ScopeError('limit_exceeded', `The file is over ${formatBytes(limits.documentBytes)}. Split it first.`);
}

export const createDocuments = ({ stateFolder }: Runtime): Documents => new Documents(stateFolder);
