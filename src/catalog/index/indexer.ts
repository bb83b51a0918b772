import { SECOND } from '../../base/limits.ts';
import type { Runtime } from '../../base/runtime.ts';
import { WorkerPool } from '../../system/worker-pool.ts';
import type { IndexJob } from './index-shard.ts';
import type { Signatures } from './signatures.ts';

export interface Indexer {
  /** How many jobs it pays to have under way. */
  readonly width: number;
  indexShard(job: Omit<IndexJob, 'stateFolder'>): Promise<Signatures>;
  close?(): void;
}

/** The roots of an engine share its cores. */
export function createIndexer({ stateFolder }: Runtime): Indexer {
  const pool = new WorkerPool<IndexJob, Signatures>('indexer', {
    idleMs: SECOND,
    isBackground: true,
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  });
  return { width: pool.width, indexShard: (job) => pool.run({ ...job, stateFolder }), close: () => pool.close() };
}
