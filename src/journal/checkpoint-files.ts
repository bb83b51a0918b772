import { limits } from '../base/limits.ts';
import { pacer } from '../base/scheduling.ts';
import { stampOf, type Stamp } from '../base/stamp.ts';
import { cleanFiles } from '../repo/clean-files.ts';
import type { Git } from '../repo/git.ts';
import { readBlobs } from '../repo/objects.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { Checkpoint, type FileChange, type Original } from './checkpoint.ts';
import type { ChangeContext } from './transaction.ts';

export interface FileCoverage {
  summary: string;
  /** The real paths of the files and links to cover. */
  files: readonly string[];
  /** Their repositories, if any. A file whose bytes are a blob there is not copied. Give each a host with no signal. */
  repositories?: readonly Git[];
  /** What other changes must wait for. By default nothing, since a program may run for long. */
  locks?: readonly string[];
}

export interface Comparison {
  changes: FileChange[];
  /** Files that changed, and whose old content is not at hand: its blob is gone, or it is past the journal's limit. */
  uncovered: string[];
}

/**
 * Gives what has changed. `present` are the files and links that are there now: one that was not covered is new.
 * With `suspects`, as a change feed gives them, no other covered file is looked at.
 */
export type CompareFiles = (present: Iterable<string>, suspects?: Iterable<string>) => Promise<Comparison>;

interface StoredFile extends Record<'mode' | 'uid' | 'gid' | 'size' | 'modifiedMs', number> {
  stamp: Stamp;
  git: Git;
  blob: string;
}

/**
 * A checkpoint of many files, for a writer that may touch any of them.
 *
 *     await checkpointFiles(call, { summary, files, repositories }, async (checkpoint, compare) => {
 *       await run();
 *       const { changes } = await compare(await listFiles());
 *       return checkpoint.record(changes);
 *     });
 */
export async function checkpointFiles<Result>(
  context: ChangeContext,
  { summary, files, repositories = [], locks = [] }: FileCoverage,
  body: (checkpoint: Checkpoint, compare: CompareFiles) => Promise<Result>,
): Promise<Result> {
  const pace = pacer(context.signal);
  // Git works while the files are being looked at. Without its answer they are copied.
  const asked = repositories.map((git) => cleanFiles(git).catch(() => undefined));
  const statuses = [];
  for (const real of files) {
    statuses.push(lstatOrNone(real));
    const rest = pace();
    if (rest) await rest;
  }
  const finders = await Promise.all(asked);

  const stored = new Map<string, StoredFile>();
  const copied: string[] = [];
  for (const [index, real] of files.entries()) {
    const stats = statuses[index];
    if (!stats?.isFile() && !stats?.isSymbolicLink()) continue;
    const { mode, uid, gid, size, mtimeMs } = stats;
    const at = stats.isFile() ? finders.findIndex((find) => find?.(real, size)) : -1;
    if (at === -1) copied.push(real);
    else {
      const [git, blob] = [repositories[at]!, finders[at]!(real, size)!];
      stored.set(real, { mode: mode & 0o7777, uid, gid, size, modifiedMs: mtimeMs, stamp: stampOf(stats), git, blob });
    }
  }

  const isCopied = new Set(copied);
  return Checkpoint.around(context, { summary, copied, locks }, (checkpoint) =>
    body(checkpoint, async (present, suspects) => {
      const { originals, uncovered } = await originalsOf(stored, suspects ?? stored.keys());
      for (const real of present)
        if (!stored.has(real) && !isCopied.has(real)) originals.push({ path: real, before: [] });
      return { changes: await checkpoint.compare(originals), uncovered };
    }),
  );
}

async function originalsOf(
  stored: ReadonlyMap<string, StoredFile>,
  suspects: Iterable<string>,
): Promise<{ originals: Original[]; uncovered: string[] }> {
  const pace = pacer();
  const touched = new Map<Git, Map<string, StoredFile>>();
  const [originals, uncovered]: [Original[], string[]] = [[], []];
  let bytes = 0;
  for (const real of suspects) {
    const rest = pace();
    if (rest) await rest;
    const file = stored.get(real);
    const stats = file && lstatOrNone(real);
    if (!file || (stats && stampOf(stats) === file.stamp)) continue;
    // The other half is for the lines between the blobs.
    if ((bytes += file.size) > limits.gitListingBytes / 2) uncovered.push(real);
    else touched.set(file.git, (touched.get(file.git) ?? new Map<string, StoredFile>()).set(real, file));
  }
  for (const [git, some] of touched) {
    const blobs = await readBlobs(
      git,
      Array.from(some.values(), ({ blob }) => blob),
    );
    for (const [path, { mode, uid, gid, size, modifiedMs, blob }] of some) {
      const content = blobs.get(blob);
      const entry = { path: '', type: 'file', mode, uid, gid, size, modifiedMs } as const;
      if (content) originals.push({ path, before: [{ ...entry, content: () => [content] }] });
      else uncovered.push(path);
    }
  }
  return { originals, uncovered };
}
