import { LRUCache } from 'lru-cache';
import path from 'node:path';
import { fastPath } from '../base/fast-path.ts';
import { stampOf, type Stamp } from '../base/stamp.ts';
import { bytesIn, copyFile, setTimes, statOrNone } from '../system/files.ts';
import { withScratchFolder } from '../system/git-files.ts';
import { objectFormatOf } from './blobs.ts';
import type { Git } from './git.ts';
import { decodeName, IndexFile } from './index-format.ts';
import { indexFile, type Repository } from './repository.ts';

/** Differs whenever the index does: git replaces the file, and never writes into it. */
export function indexStamp(repository: Repository): Stamp {
  const stats = statOrNone(indexFile(repository));
  return stats ? stampOf(stats) : -1;
}

export function indexBytes(repository: Repository): number {
  return statOrNone(indexFile(repository))?.size ?? 0;
}

const createParsed = (): LRUCache<string, { stamp: Stamp; index: IndexFile | undefined }> => new LRUCache({ max: 2 });

/** The index as it is now. Gives nothing where git must be asked. */
export function parseIndex(git: Git): IndexFile | undefined {
  return fastPath('index-file', () => {
    const [file, stamp] = [indexFile(git.repository), indexStamp(git.repository)];
    const parsed = git.host.runtime.service(createParsed);
    const kept = parsed.get(file);
    if (kept?.stamp === stamp) return kept.index;
    const bytes = bytesIn(file);
    const index = bytes && IndexFile.parse(bytes, objectFormatOf(git) === 'sha256' ? 32 : 20);
    parsed.set(file, { stamp, index });
    return index;
  });
}

const createPaths = (): LRUCache<string, { index: IndexFile; paths: readonly string[] }> => new LRUCache({ max: 2 });

/** The paths of a parsed index. It is the same array while no name comes or goes, so what is made from it can be kept. */
export function pathsIn(git: Git, index: IndexFile): readonly string[] {
  const known = git.host.runtime.service(createPaths);
  const kept = known.get(git.repository.gitDirectory);
  const paths = kept?.index.hasSameNames(index) ? kept.paths : index.names().map(decodeName);
  known.set(git.repository.gitDirectory, { index, paths });
  return paths;
}

/** Lends a private copy of the index to a command that would lock and rewrite the real one, though it only inspects. */
export function withIndexCopy<Result>(repository: Repository, use: (copy: string) => Promise<Result>): Promise<Result> {
  return withScratchFolder((folder) => {
    const copy = path.join(folder, 'index');
    const stats = statOrNone(indexFile(repository));
    if (stats) {
      copyFile(indexFile(repository), copy);
      // Git distrusts the entries that are as new as the index, so the copy must not look newer.
      const seconds = Math.floor(stats.mtimeMs / 1000);
      setTimes(copy, seconds, seconds);
    }
    return use(copy);
  });
}
