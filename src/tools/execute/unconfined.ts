// What a program with no sandbox can change beyond the writable files, which are all that its checkpoint covers.
import path from 'node:path';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { pacer } from '../../base/scheduling.ts';
import { stampOf, type Stamp } from '../../base/stamp.ts';
import type { Snapshot } from '../../catalog/snapshot.ts';
import { bytesOf, type LiveEntry } from '../../journal/entry.ts';
import { scanTree } from '../../journal/scan.ts';
import type { Policy } from '../../policy/policy.ts';
import { bytesIn } from '../../system/files.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import type { Baseline } from './baseline.ts';

/** A file that the client may not write. It has `old` if the client may read it and only built-in protection closes it. */
export interface ClosedFile {
  real: string;
  stamp: Stamp;
  old?: LiveEntry;
}

/** Those that git does not ignore. A secret is never copied. */
export async function closedFilesIn(
  roots: readonly { root: string; baseline: Baseline; snapshot: Snapshot }[],
  policy: Policy,
): Promise<ClosedFile[]> {
  const [files, pace] = [[] as ClosedFile[], pacer()];
  let room = limits.heldBytes;
  for (const { root, baseline, snapshot } of roots)
    for (const { path: relative, type } of snapshot.entries) {
      if (type === 'directory' || baseline.seen.has(relative)) continue;
      const real = childOf(root, relative);
      const [stats, kind] = [lstatOrNone(real), policy.refusal('write', real)?.kind];
      if (!stats || kind === undefined) continue;
      const isHeld =
        kind !== 'ungranted' &&
        kind !== 'read-only' &&
        stats.isFile() &&
        stats.size <= room &&
        policy.allows('read', real);
      const [entry] = isHeld ? await scanTree(real, pace).catch(() => []) : [];
      const bytes = entry?.content && unlessFailing(() => bytesOf(entry));
      room -= bytes?.length ?? 0;
      files.push({ real, stamp: stampOf(stats), old: bytes && { ...entry!, content: () => [bytes] } });
      await pace();
    }
  return files;
}

export function hasChanged({ real, stamp, old }: ClosedFile): boolean {
  const stats = lstatOrNone(real);
  if (!stats?.isFile() || stats.size !== old?.size) return !stats || stampOf(stats) !== stamp;
  return unlessFailing(() => bytesIn(real))?.equals(bytesOf(old)) !== true;
}

/** Whether `list` would show the name, as it does a secret's. */
export function mayBeNamed(policy: Policy, real: string): boolean {
  const kind = policy.refusal('read', real, lstatOrNone(real)?.isDirectory() ? 'directory' : 'file')?.kind;
  return kind === undefined || (kind === 'unreadable' && policy.visibilityOf(path.dirname(real)) !== 'hidden');
}
