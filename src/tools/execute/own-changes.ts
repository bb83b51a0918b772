import { isWithin } from '../../base/paths.ts';
import type { Activity, SharedRoot } from '../../catalog/shared-roots.ts';
import { pathsOf, recentChanges } from '../../journal/history.ts';
import type { Journal } from '../../journal/journal.ts';
import { repositoryAt } from '../../repo/repository.ts';
import type { Effect } from '../tool.ts';

/** An event may be heard of this long after its change has ended. */
const lagMs = 1500;

/** Follows what scopefs's own tools change while a program runs, so that their work is not taken for the program's. */
export function followOwnChanges(
  { activity }: SharedRoot,
  journal: Journal,
  lasting: boolean,
): { has(real: string, orBelow?: boolean): boolean; hasUsedGit(): boolean; close(): void } {
  const changes = new Map<Activity, { exact: Set<string>; folders: string[] }>();
  let hasUsedGit = false;
  const onBegin = (change: Activity & { effect?: Effect }): void => {
    if (change.effect !== 'git') return;
    hasUsedGit = true;
    // A program could write below any folder at the same moment, so only a new repository counts with all that it holds.
    const folders = change.paths.filter((folder) => !repositoryAt(folder));
    changes.set(change, { exact: new Set(change.paths), folders });
  };
  const onEnd = (change: Activity): void => {
    if (!lasting) setTimeout(() => changes.delete(change), lagMs).unref();
  };
  activity.on('begin', onBegin).on('end', onEnd);
  const startedMs = Date.now();
  // The journal has the file tools of every process, and no call that was refused. A run's record is a guess.
  const recorded = (): string[] =>
    recentChanges(journal, lasting ? startedMs : Math.max(startedMs, Date.now() - lagMs))
      .filter(({ method }) => method !== 'external')
      .flatMap(pathsOf);
  return {
    has(real, orBelow) {
      const isAt = (changed: string): boolean => (orBelow ? isWithin(changed, real) : changed === real);
      const isIn = ({ exact, folders }: { exact: Set<string>; folders: string[] }): boolean =>
        [...exact].some(isAt) || folders.some((each) => isWithin(real, each));
      return [...changes.values()].some(isIn) || recorded().some(isAt);
    },
    hasUsedGit: () => hasUsedGit,
    close: () => void activity.off('begin', onBegin).off('end', onEnd),
  };
}
