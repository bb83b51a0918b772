import { closeSync, openSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { childOf, componentsOf } from '../base/paths.ts';
import { hasProc, platform } from './platform.ts';
import { lstat } from './status.ts';

/** Linux gives up after as many. */
const mostLinks = 40;

/** `lstat`, with nothing for a path that cannot be reached, whatever the reason. */
export function lstatOrNone(absolute: string): Stats | undefined {
  return unlessFailing(() => lstat(absolute));
}

/** From Linux's <fcntl.h>; Node does not export it. Such a descriptor names a file without opening it. */
export const O_PATH = 0o1000_0000;

/** The real path of something that exists. */
export function existingRealPath(absolute: string): string | undefined {
  return unlessFailing(() => (hasProc ? resolveInKernel(absolute) : undefined) ?? realpathSync.native(absolute));
}

/** One walk of the path, where the C library makes one for each component. */
function resolveInKernel(absolute: string): string | undefined {
  const fd = openSync(absolute, O_PATH);
  try {
    const real = readlinkSync(`/proc/self/fd/${fd}`);
    return real.startsWith('/') && !real.endsWith(' (deleted)') ? real : undefined;
  } finally {
    closeSync(fd);
  }
}

/**
 * Where a path leads once every link is followed, dangling ones too; the part that does not exist is kept as it is.
 * A loop ends at one of its links, which no later open will follow.
 */
export function realPath(absolute: string): string {
  return existingRealPath(absolute) ?? walkPath(componentsOf(absolute));
}

/** The same, from a real folder and the names after it. `onStep` hears of each entry before it is looked at. */
export function walkPath([folder, ...pending]: readonly string[], onStep?: (entry: string) => void): string {
  let reached = folder!;
  let deepest = reached;
  let links = 0;
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = name === '..' ? path.dirname(reached) : name === '.' ? reached : childOf(reached, name);
    onStep?.(next);
    const stats = lstatOrNone(next);
    if (stats?.isSymbolicLink() && links++ < mostLinks) {
      const [start, ...names] = componentsOf(targetOf(next));
      if (start) reached = deepest = start;
      pending.unshift(...names);
    } else {
      reached = next;
      if (stats && !stats.isSymbolicLink()) deepest = next;
    }
  }
  if (!platform.correctsSpelling) return reached;
  return path.join(existingRealPath(deepest) ?? deepest, path.relative(deepest, reached));
}

/** A link that has just been replaced leads to its own name, and is looked at again. */
function targetOf(link: string): string {
  return unlessFailing(() => readlinkSync(link)) ?? path.basename(link);
}
