import { LRUCache } from 'lru-cache';
import { sha256 } from '../../base/digest.ts';
import { ScopeError } from '../../base/errors.ts';
import { limits, MINUTE } from '../../base/limits.ts';
import { WorkerPool } from '../../system/worker-pool.ts';
import type { Outline } from './definition.ts';
import type { OutlineJob } from './parse.ts';

const mostCachedDefinitions = 100_000;

/** Parses texts in workers. What it remembers goes by their content, so it is never stale and tells of no other file. */
class Outlines {
  readonly #pool = new WorkerPool<OutlineJob, Outline>('outline', { idleMs: MINUTE, env: {} });
  readonly #cache = new LRUCache<string, Outline>({
    maxSize: mostCachedDefinitions,
    sizeCalculation: ({ definitions }) => definitions.length + 1,
  });

  async of(job: OutlineJob, signal: AbortSignal): Promise<Outline> {
    const key = `${job.language} ${sha256(job.text)}`;
    let timeout: AbortSignal | undefined;
    try {
      const outline =
        this.#cache.get(key) ??
        (await this.#pool.run(job, () => AbortSignal.any([signal, (timeout = AbortSignal.timeout(limits.outlineMs))])));
      this.#cache.set(key, outline);
      return outline;
    } catch (error) {
      if (!timeout?.aborted) throw error;
      throw new ScopeError(
        'timeout',
        'The file takes too long to parse. Search it for the name, and read those lines.',
      );
    }
  }

  close(): void {
    this.#pool.close();
  }
}

export const createOutlines = (): Outlines => new Outlines();
