import type { Stats } from 'node:fs';
import { platform } from './platform.ts';

/** iCloud, OneDrive and their like keep a file's size but not its blocks, and reading it starts a download. */
export function isPlaceholder(
  stats: Pick<Stats, 'size' | 'blocks'>,
  { hasPlaceholders, blocklessBytes } = platform,
): boolean {
  return hasPlaceholders && stats.blocks === 0 && stats.size > blocklessBytes;
}
