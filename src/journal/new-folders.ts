// A parent that a change made is removed once it is empty, and a redo makes it again as any new folder. Not all can go so.
import path from 'node:path';
import { unlessFailing } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import type { Replaceable } from '../guard/checked-path.ts';
import { Folder } from '../system/descriptor.ts';
import { platform } from '../system/platform.ts';
import { lstatOrNone } from '../system/real-path.ts';
import { isAcl, readXattrs, umaskAt } from '../system/xattrs.ts';
import type { PastChange } from './history.ts';
import type { ChangeContext } from './transaction.ts';

interface NewFolders {
  /** Those that need a step of their own: they are empty already, or a program gave them their attributes. */
  journalled: Map<string, Replaceable>;
  /** Those that somebody has changed since a file tool made them. */
  kept: Set<string>;
}

export function judgeNewFolders(
  { guard, umask }: ChangeContext,
  changes: readonly PastChange[],
  targets: ReadonlyMap<string, unknown>,
): NewFolders {
  const makers = new Map(changes.flatMap(({ folders, method }) => folders.map((real) => [real, method] as const)));
  const holdsOnly = (real: string, mayHold: (child: string) => boolean): boolean =>
    unlessFailing(() => new Folder(real).use((folder) => folder.entries()))
      ?.map(({ name }) => childOf(real, name))
      .every((child) => mayHold(child) || (makers.has(child) && holdsOnly(child, mayHold))) ?? false;
  const verdict: NewFolders = { journalled: new Map(), kept: new Set() };
  for (const [real, method] of makers) {
    const isUsual = isAsMade(real, umask);
    if (!isUsual && method !== 'external') verdict.kept.add(real);
    else if (holdsOnly(real, (child) => !isUsual && targets.has(child))) {
      const checked = guard.probe((silent) => silent.replaceable(real));
      if (checked) verdict.journalled.set(real, checked);
    }
  }
  return verdict;
}

/** Whether a folder has only the attributes that a new one in its place would get. */
export function isAsMade(real: string, umask: number): boolean {
  const [own, parent] = [lstatOrNone(real), lstatOrNone(path.dirname(real))];
  if (!own?.isDirectory() || !parent || platform.isWindows) return true;
  const [xattrs = {}, above = {}] = [real, path.dirname(real)].map((each) => unlessFailing(() => readXattrs(each)));
  const mode = 0o777 & ~umaskAt(real, umask);
  const handedDown = new Set(Object.values(above));
  // Some disks give all folders one mode and owner. A mode that a redo would widen is never passed over.
  return (
    ((own.mode & 0o777) === mode || (own.mode === parent.mode && (mode & ~own.mode) === 0)) &&
    [process.getuid?.(), parent.uid].includes(own.uid) &&
    [process.getgid?.(), parent.gid].includes(own.gid) &&
    Object.entries(xattrs).every(
      ([name, value]) => handedDown.has(value) || (isAcl(name) && Object.keys(above).some(isAcl)),
    )
  );
}
