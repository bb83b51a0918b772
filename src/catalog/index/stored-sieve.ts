import { fastPath } from '../../base/fast-path.ts';
import { join } from '../../base/relative-paths.ts';
import { pacer } from '../../base/scheduling.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import type { Share, Sieve } from '../sieve.ts';
import { StatusLookup } from '../status/status-lookup.ts';
import { hashOfPath, proofOf, ProofSet } from './proof.ts';
import { fileOf, visitPieces, type GramQuery } from './signatures.ts';
import type { StoredShards } from './stored-shards.ts';

/** Some thousands of files. */
const manyShards = 10;

/** Rules out the files that stored signatures rule out, and that are still as they were read. It opens none of them. */
export class StoredSieve implements Sieve {
  readonly readsFiles = false;
  readonly #lookup: StatusLookup<Share>;

  constructor(
    private readonly shards: StoredShards,
    private readonly query: GramQuery,
    private readonly folder: string,
    private readonly host: GitEnvironment,
  ) {
    this.#lookup = new StatusLookup(host);
    if (shards.countBetween(...this.#range) >= manyShards) this.#lookup.prepare();
  }

  get #range(): [low: string, high: string] {
    return [join(this.folder, ''), join(this.folder, '\uFFFF')];
  }

  add(share: Share): void {
    this.#lookup.add(share);
  }

  async finish(): Promise<Map<Share, string>> {
    const left = new Map<Share, string>();
    const cleared = await fastPath('stored-sieve', () => this.#clearedProofs());
    if (!cleared) return left;
    await this.#lookup.finish((share, statusOf) => {
      const above = hashOfPath(join(share.folder, ''));
      const isLeft = (name: string, at: number): boolean =>
        !cleared.has(proofOf(statusOf(at)?.stamp ?? NaN, hashOfPath(name, above)));
      left.set(share, share.names.split('/').filter(isLeft).join('/'));
    });
    return left;
  }

  async #clearedProofs(): Promise<ProofSet> {
    const pace = pacer(this.host.signal);
    const lists: Float64Array[] = [];
    for (const signatures of this.shards.between(...this.#range)) {
      const proofs = signatures.proofs.slice();
      // A search has something to say of each document, though it have no match.
      for (const files of [signatures.unindexed, signatures.documents, ...Object.values(signatures.lacking)])
        for (const file of files) proofs[file] = NaN;
      visitPieces(signatures, this.query, (piece) => void (proofs[fileOf(signatures, piece)] = NaN));
      lists.push(proofs);
      await pace();
    }
    return new ProofSet(lists);
  }
}
