import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import type { Activity, SharedRoot } from '../../catalog/shared-roots.ts';
import { gitWorkSince } from '../../journal/git-work.ts';
import { pathsOf, recentChanges } from '../../journal/history.ts';
import type { Journal } from '../../journal/journal.ts';
import { repositoryAt } from '../../repo/repository.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { clockLagMs } from '../../system/touched.ts';
import type { Effect } from '../tool.ts';

/** An event may be heard of this long after its change has ended. */
const lagMs = 1500;

/**
 * Follows what scopefs's own tools change while a program runs, so that their work is not taken for the program's.
 * Git waits for `beforeNewRepository`, in this process.
 */
export function followOwnChanges(
  { activity }: SharedRoot,
  journal: Journal,
  lasting: boolean,
  beforeNewRepository: (real: string) => Promise<unknown> | undefined,
): { has(real: string, orBelow?: boolean): boolean; hasUsedGit(): boolean; close(): void } {
  let hasUsedGit = false;
  const onBegin = ({ effect, paths }: Activity & { effect?: Effect }, waits: unknown[]): void => {
    hasUsedGit ||= effect === 'git';
    for (const real of paths)
      if (path.basename(real) === '.git' ? !lstatOrNone(real) : effect === 'git' && !repositoryAt(real))
        waits.push(beforeNewRepository(real));
  };
  activity.on('begin', onBegin);
  const startedMs = Date.now();
  return {
    has(real, orBelow) {
      const sinceMs = lasting ? startedMs : Math.max(startedMs, Date.now() - lagMs);
      // The journal has the file tools of every process, and no call that was refused. A run's record is a guess.
      const recorded = recentChanges(journal, sinceMs)
        .filter(({ method }) => method !== 'external')
        .map((change) => ({
          paths: pathsOf(change),
          trees: [],
          untilMs: (lstatOrNone(journal.historyFile(change.id))?.mtimeMs ?? Infinity) + clockLagMs,
        }));
      const changedMs = lstatOrNone(real)?.ctimeMs ?? Infinity;
      return [...gitWorkSince(journal, sinceMs), ...recorded].some(({ paths, trees, untilMs }) => {
        // What is as it was when a folder was moved or copied came with that folder.
        const isNear = (each: string): boolean => isWithin(each, real) || (changedMs < untilMs && isWithin(real, each));
        return (
          trees.some((tree) => isWithin(real, tree) || (orBelow && isWithin(tree, real))) ||
          (orBelow ? paths.some(isNear) : paths.includes(real))
        );
      });
    },
    hasUsedGit: () => hasUsedGit,
    close: () => void activity.off('begin', onBegin),
  };
}
