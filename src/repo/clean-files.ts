import { LRUCache } from 'lru-cache';
import { childOf } from '../base/paths.ts';
import type { Stamp } from '../base/stamp.ts';
import type { Git } from './git.ts';
import { indexStamp } from './index-file.ts';
import { findObjects, type GitObject } from './objects.ts';

type Blobs = ReadonlyMap<string, GitObject>;

const createCache = (): LRUCache<string, { stamp: Stamp; blobs: Blobs }> => new LRUCache({ max: 8 });

/** These attributes can change a file's bytes and keep its size. A change of line endings cannot. */
const unconverted = ':(top,attr:!filter !ident !working-tree-encoding)';

async function blobsInIndex(git: Git): Promise<Blobs> {
  const { top } = git.repository;
  const [cache, stamp] = [git.host.runtime.service(createCache), indexStamp(git.repository)];
  const kept = cache.get(top);
  if (kept?.stamp === stamp) return kept.blobs;
  // Any tag but H is a conflict, or a file that git has been told not to watch.
  const entries = (await git.records(['ls-files', '-z', '--stage', '-v', '--', unconverted])).flatMap((record) => {
    const [, id, path] = /^H 100\d+ (\w+) 0\t(.*)$/s.exec(record) ?? [];
    return id === undefined ? [] : { id, path: path! };
  });
  const objects = await findObjects(
    git,
    entries.map(({ id }) => id),
  );
  const blobs = new Map<string, GitObject>();
  for (const [index, { path }] of entries.entries()) if (objects[index]) blobs.set(childOf(top, path), objects[index]);
  cache.set(top, { stamp, blobs });
  return blobs;
}

/** The tracked files whose status differs from what the index remembers, even if their content does not. */
export function touchedFiles(git: Git): Promise<string[]> {
  return git.records(['diff-files', '-z', '--name-only', '--no-relative', '--ignore-submodules=all']);
}

/** Tells, by a file's real path and size, the blob that has its very bytes. */
export async function cleanFiles(git: Git): Promise<(real: string, size: number) => string | undefined> {
  const [blobs, touched] = await Promise.all([blobsInIndex(git), touchedFiles(git)]);
  const dirty = new Set(touched.map((path) => childOf(git.repository.top, path)));
  return (real, size) => {
    const blob = blobs.get(real);
    return blob?.size === size && !dirty.has(real) ? blob.id : undefined;
  };
}
