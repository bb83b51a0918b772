import type { Entry } from '../../base/entries.ts';
import type { Pace } from '../../base/scheduling.ts';
import type { FolderWeight, VisibilityFilter } from '../../guard/visibility.ts';

export interface FolderSize {
  size: number;
  /** Some of it could not be read, or not in time. */
  partial?: boolean;
}

/**
 * The bytes of the readable files below each of some folders, ignored ones too. All are read a level at a time, so that
 * one huge folder does not take the time of the others.
 */
export async function folderSizes(
  filter: VisibilityFilter,
  folders: readonly string[],
  counts: (entry: Entry) => boolean,
  { deadline, pace }: { deadline: number; pace: Pace },
): Promise<Map<string, FolderSize>> {
  const weights = new Map<string, FolderWeight | undefined>();
  const queue = new Set(folders);
  for (const folder of queue) {
    if (performance.now() > deadline) break;
    const weight = await filter.weigh(folder, counts, pace);
    weights.set(folder, weight);
    for (const inner of weight?.folders ?? []) queue.add(inner);
  }
  const sizes = new Map<string, FolderSize>();
  for (const folder of [...queue].toSorted((a, b) => b.length - a.length)) {
    const weight = weights.get(folder);
    const total: FolderSize = { size: weight?.bytes ?? 0, partial: !weight || weight.isPartial || undefined };
    for (const { size, partial } of weight?.folders.map((inner) => sizes.get(inner)!) ?? []) {
      total.size += size;
      total.partial ??= partial;
    }
    sizes.set(folder, total);
  }
  return new Map(folders.map((folder) => [folder, sizes.get(folder)!]));
}
