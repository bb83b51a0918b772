// Disks that find a name in any case and Unicode form, as APFS and NTFS do by default.
import path from 'node:path';
import { ancestorsOf } from '../base/nested-paths.ts';
import { childOf } from '../base/paths.ts';
import { foldCase } from '../base/text.ts';
import { namesInFolder } from './files.ts';
import { platform } from './platform.ts';
import { existingRealPath, lstatOrNone } from './real-path.ts';
import { isSameFile } from './status.ts';

/** Whether the disk at a real path, which need not exist, is seen to ignore case. Linux's are taken to mind it. */
export function ignoresCase(real: string): boolean {
  const parent = path.dirname(real);
  if (!platform.correctsSpelling) return false;
  const stats = lstatOrNone(real);
  // A mount point's own name lies on another disk.
  if (parent === real || (stats && stats.dev !== lstatOrNone(parent)?.dev))
    return namesInFolder(real).some((name) => answersToOtherCase(childOf(real, name)));
  return stats && /[a-z]/i.test(path.basename(real)) ? answersToOtherCase(real) : ignoresCase(parent);
}

function answersToOtherCase(real: string): boolean {
  const name = path.basename(real);
  const swapped = name.replace(/[a-z]/i, (letter) => (letter < 'a' ? letter.toLowerCase() : letter.toUpperCase()));
  const [one, other] = [lstatOrNone(real), lstatOrNone(childOf(path.dirname(real), swapped))];
  if (swapped === name || !one || !other) return false;
  // Two hard links are one file too.
  return isSameFile(one, other) && (one.isDirectory() || one.nlink === 1);
}

/** Whether a path leads to `real` only by being spelled in another case or form, and through no link. */
export function isOtherSpellingOf(real: string, spelled: string): boolean {
  return (
    foldCase(real) === foldCase(spelled) &&
    [spelled, ...ancestorsOf(spelled)].every((each) => lstatOrNone(each)?.isSymbolicLink() === false)
  );
}

/** A real path with its last name in the case that the disk has now. One that does not exist stays as it is. */
export function withStoredName(real: string): string {
  const stored = platform.correctsSpelling ? existingRealPath(real) : undefined;
  if (stored === undefined || stored === real || !isOtherSpellingOf(stored, real)) return real;
  return childOf(path.dirname(real), path.basename(stored));
}
