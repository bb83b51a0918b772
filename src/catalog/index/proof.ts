import type { Stamp } from '../../base/stamp.ts';

/** The hash of a path may be made in two steps: of its folder with the closing slash, and from that of its name. */
export function hashOfPath(text: string, hashOfStart = 0): number {
  let hash = hashOfStart;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ text.charCodeAt(at), 0x85ebca6b);
  return hash;
}

/** One number for a path and its stamp. The stamp alone would not do: on some disks two files can have the same. */
export function proofOf(stamp: Stamp, pathHash: number): number {
  return stamp - (pathHash >>> 0) * 2 ** 20;
}

/** A hash table with no object for each proof. NaN, which proves nothing, marks a free slot. */
export class ProofSet {
  readonly #slots: Float64Array;

  constructor(lists: readonly Float64Array[]) {
    const count = lists.reduce((sum, { length }) => sum + length, 0);
    this.#slots = new Float64Array(2 ** Math.ceil(Math.log2(2 * count + 1))).fill(NaN);
    for (const proofs of lists)
      for (const proof of proofs) if (!Number.isNaN(proof)) this.#slots[this.#slotOf(proof)] = proof;
  }

  has(proof: number): boolean {
    return this.#slots[this.#slotOf(proof)] === proof;
  }

  /** A proof's low bits are a hash already. */
  #slotOf(proof: number): number {
    const slots = this.#slots;
    let at = proof & (slots.length - 1);
    while (slots[at] !== proof && !Number.isNaN(slots[at])) at = (at + 1) & (slots.length - 1);
    return at;
  }
}
