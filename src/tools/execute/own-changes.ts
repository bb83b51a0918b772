import { isWithin } from '../../base/paths.ts';
import type { Activity, SharedRoot } from '../../catalog/shared-roots.ts';
import { repositoryAt } from '../../repo/repository.ts';
import type { Effect } from '../tool.ts';

/** An event may be heard of this long after its change has ended. */
const lagMs = 1500;

/** Follows what scopefs's own tools change while a program runs, so that their work is not taken for the program's. */
export function followOwnChanges(
  { activity }: SharedRoot,
  lasting: boolean,
): { has(real: string, orBelow?: boolean): boolean; close(): void } {
  const changes = new Map<Activity, { exact: Set<string>; folders: string[] }>();
  const onBegin = (change: Activity & { effect?: Effect }): void => {
    // A program could write below any folder at the same moment, so only a new repository counts with all that it holds.
    const folders = change.effect === 'git' ? change.paths.filter((folder) => !repositoryAt(folder)) : [];
    changes.set(change, { exact: new Set(change.paths), folders });
  };
  const onEnd = (change: Activity): void => {
    if (!lasting) setTimeout(() => changes.delete(change), lagMs).unref();
  };
  activity.on('begin', onBegin).on('end', onEnd);
  return {
    has: (real, orBelow) =>
      [...changes.values()].some(
        ({ exact, folders }) =>
          exact.has(real) ||
          folders.some((each) => isWithin(real, each)) ||
          (orBelow && [...exact].some((each) => isWithin(each, real))),
      ),
    close: () => void activity.off('begin', onBegin).off('end', onEnd),
  };
}
