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
