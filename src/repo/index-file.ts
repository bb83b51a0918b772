import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { stampOf, type Stamp } from '../base/stamp.ts';
import { FileHandle } from '../system/file-handle.ts';
import { copyFile, exists, namesInFolder, readBytes, setTimes, statOrNone } from '../system/files.ts';
import { withScratchFolder } from '../system/git-files.ts';
import { indexFile, type Repository } from './repository.ts';

/** Differs whenever the index does: git replaces the file, and never writes into it. */
export function indexStamp(repository: Repository): Stamp {
  const stats = statOrNone(indexFile(repository));
  return stats ? stampOf(stats) : -1;
}

export function indexBytes(repository: Repository): number {
  return statOrNone(indexFile(repository))?.size ?? 0;
}

/**
 * False only if the index has no submodule. Each entry holds its mode as four plain bytes, so looking for those of
 * mode 160000 takes a tenth of the time that listing the entries would.
 */
export function mayHaveSubmodules(repository: Repository): boolean {
  if (!exists(indexFile(repository))) return false;
  if (isSplit(repository)) return true;
  const bytes = readBytes(indexFile(repository));
  // Before version 4, entries are padded, and a mode starts at a multiple of four.
  const alignment = bytes[7] === 4 ? 1 : 4;
  for (let at = bytes.indexOf(0xe0, 12); at !== -1; at = bytes.indexOf(0xe0, at + 1)) {
    if ((at - 2) % alignment === 0 && bytes[at - 2] === 0 && bytes[at - 1] === 0 && bytes[at + 1] === 0) return true;
  }
  return false;
}

/** False only if no entry is an intent to add. That flag needs version 3 of the index, which git writes only then. */
export function mayHaveIntentsToAdd(repository: Repository): boolean {
  const version = unlessFailing(() => FileHandle.open(indexFile(repository), 'r').use((file) => file.read(0, 8)[7]));
  return version !== 2 || isSplit(repository);
}

function isSplit({ gitDirectory }: Repository): boolean {
  return namesInFolder(gitDirectory).some((name) => name.startsWith('sharedindex.'));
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
