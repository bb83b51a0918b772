import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { ScopeError, systemCode } from '../base/errors.ts';
import { limits, MiB, SECOND } from '../base/limits.ts';
import { builtFile } from '../system/installation.ts';

export type DocumentKind = 'pdf' | 'docx';
export interface ParseRequest {
  kind: DocumentKind;
  bytes: Uint8Array;
}
export type ParseReply = { pages: string[] } | { code: ScopeError['code']; message: string };

const idleMs = 10 * SECOND;

let worker: Worker | undefined;
let idleTimer: NodeJS.Timeout | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Parsers meet hostile files, so they run in a worker with limits of time and memory, one document at a time. */
export function parseDocument(kind: DocumentKind, bytes: Buffer, signal: AbortSignal): Promise<string[]> {
  const parsed = queue.then(() => parseNow({ kind, bytes }, signal));
  queue = parsed.catch(() => {});
  return parsed;
}

function startWorker(): Worker {
  const started = new Worker(builtFile('documents.worker.cjs'), {
    resourceLimits: { maxOldGenerationSizeMb: limits.documentMemoryBytes / MiB },
    env: {},
    // Stdout belongs to the protocol, whatever a library prints.
    stdout: true,
    stderr: true,
  });
  started.stdout.resume();
  started.stderr.resume();
  return started.on('error', () => worker === started && stopWorker());
}

function stopWorker(): void {
  void worker?.terminate();
  worker = undefined;
}

async function parseNow(request: ParseRequest, signal: AbortSignal): Promise<string[]> {
  signal.throwIfAborted();
  clearTimeout(idleTimer);
  const limit = new AbortController();
  const [deadline, mostMemory] = [
    Date.now() + limits.documentMs,
    process.memoryUsage.rss() + limits.documentMemoryBytes,
  ];
  // A worker's own limit covers its heap, but not the buffers into which a compressed stream unfolds.
  const watch = setInterval(
    () => (Date.now() > deadline || process.memoryUsage.rss() > mostMemory) && limit.abort(),
    50,
  );
  worker ??= startWorker();
  worker.postMessage(request);
  let reply: ParseReply;
  try {
    [reply] = (await once(worker, 'message', { signal: AbortSignal.any([signal, limit.signal]) })) as [ParseReply];
  } catch (error) {
    stopWorker();
    if (!limit.signal.aborted && systemCode(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    const [code, excess] =
      Date.now() > deadline ? (['timeout', 'time'] as const) : (['limit_exceeded', 'memory'] as const);
    throw new ScopeError(code, `The document needs too much ${excess} to parse. Split it, or export it as text.`);
  } finally {
    clearInterval(watch);
  }
  idleTimer = setTimeout(stopWorker, idleMs).unref();
  if ('pages' in reply) return reply.pages;
  throw new ScopeError(reply.code, reply.message);
}
