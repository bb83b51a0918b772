import type { Stats } from 'node:fs';
import { ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { documentKindOf, documentPages } from '../../content/document.ts';
import { readAt } from '../../guard/open-file.ts';
import { isWithinTick } from '../../system/stamp.ts';
import { Unsearchable } from './skipped.ts';

const mostRemembered = 20_000;

/** By a file's status, which spares reading and hashing it. The text stays only while the cache of documents has it. */
const remembered = new Map<string, WeakRef<string[]>>();

/** The text of an open document's pages; nothing if it is one in name only. It has done with `fd` once it returns. */
export async function textOfPages(
  file: string,
  { fd, stats }: { fd: number; stats: Stats },
  signal: AbortSignal,
): Promise<string[] | undefined> {
  if (stats.size > limits.searchedLineBytes) throw new Unsearchable('large');
  const key = [file, stats.dev, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
  const known = remembered.get(key)?.deref();
  if (known) return known;

  // A second write within the clock's tick would leave the status as it is.
  const isSettled = !isWithinTick(stats.ctimeMs);
  const bytes = readAt(fd, 0, stats.size);
  const kind = documentKindOf(file, bytes);
  if (!kind) return undefined;
  const pages = await documentPages(kind, bytes, signal).catch((error: unknown) => {
    throw error instanceof ScopeError && !signal.aborted ? new Unsearchable('damaged') : error;
  });
  if (remembered.size >= mostRemembered) remembered.clear();
  if (isSettled) remembered.set(key, new WeakRef(pages));
  return pages;
}
