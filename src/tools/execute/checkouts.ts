import { setTimeout as sleep } from 'node:timers/promises';
import { limits, KiB } from '../../base/limits.ts';
import { below, childOf, isWithin, withSlashes } from '../../base/paths.ts';
import type { Checkouts } from '../../guard/sandbox/watchdog.ts';
import { childrenOf } from '../../guard/visibility.ts';
import { blobHash, objectFormatOf } from '../../repo/blobs.ts';
import { Git } from '../../repo/git.ts';
import { findRepository, indexFile, workTreeRecords, type Repository } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { bytesIn, textIn } from '../../system/files.ts';
import { lstatOrNone } from '../../system/real-path.ts';

const comparedBytes = 1024 * KiB;
const retryMs = 100;

/**
 * Only in the repositories that are around these folders now, since a program can make one that says anything. And not
 * once a client has used git, since it could have moved `HEAD` to a commit whose files nobody has approved.
 */
export function followCheckouts(
  folders: readonly string[],
  hasUsedGit: () => boolean,
  host: GitEnvironment,
): Checkouts {
  let endMs: number | undefined;
  const startedMs = Date.now();
  const repositories = folders
    .flatMap((folder) => findRepository(folder) ?? [])
    .toSorted((a, b) => b.top.length - a.top.length);
  const around = (real: string): Repository | undefined => repositories.find(({ top }) => isWithin(real, top));
  return {
    mayExplain(real) {
      const repository = around(real);
      return repository !== undefined && !hasUsedGit() && (isBusy(repository) || indexMs(repository) >= startedMs);
    },
    isWorkTreeLink: (real) =>
      repositories
        .flatMap(workTreeRecords)
        .some(({ record, top }) => top && childOf(top, '.git') === real && textIn(real) === `gitdir: ${record}\n`),
    async isCommitted(real) {
      const repository = around(real)!;
      // Git writes the files, then the index, and moves HEAD last.
      for (endMs ??= Date.now() + limits.checkoutWaitMs; ; await sleep(retryMs)) {
        const isSettled = !isBusy(repository) && Date.now() - indexMs(repository) > 5 * retryMs;
        const hasMoved = (lstatOrNone(childOf(repository.gitDirectory, 'logs/HEAD'))?.ctimeMs ?? 0) >= startedMs;
        if (hasMoved && (await equalsHead(real, repository, host).catch(() => false))) return !hasUsedGit();
        if (isSettled || Date.now() > endMs) return false;
      }
    },
  };
}

function isBusy(repository: Repository): boolean {
  return lstatOrNone(`${indexFile(repository)}.lock`) !== undefined;
}

function indexMs(repository: Repository): number {
  return lstatOrNone(indexFile(repository))?.ctimeMs ?? 0;
}

/** Whether it is, or holds nothing but, plain files with the bytes and the mode that `HEAD` gives them. */
async function equalsHead(top: string, repository: Repository, host: GitEnvironment): Promise<boolean> {
  const git = await Git.open(repository, host);
  const nameOf = (real: string): string => withSlashes(below(real, repository.top));
  const listing = ['ls-tree', '-r', '-z', '--full-tree', 'HEAD', '--', `:(literal)${nameOf(top)}`];
  const committed = new Set(await git.records(listing));
  const queue = [top];
  for (const real of queue) {
    const stats = lstatOrNone(real);
    if (stats?.isDirectory()) queue.push(...childrenOf(real).map(({ name }) => childOf(real, name)));
    else if (!stats?.isFile() || stats.size > comparedBytes) return false;
    else {
      const id = blobHash(objectFormatOf(git), stats.size)
        .update(bytesIn(real) ?? '')
        .digest('hex');
      if (!committed.has(`${stats.mode & 0o100 ? 100_755 : 100_644} blob ${id}\t${nameOf(real)}`)) return false;
    }
  }
  return committed.size > 0;
}
