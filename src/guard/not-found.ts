import path from 'node:path';
import { ScopeError } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { nearestNames } from '../base/text.ts';
import type { Policy } from '../policy/policy.ts';
import { existingRealPath, lstatOrNone } from '../system/real-path.ts';
import { isInGitDirectory } from './git-directory.ts';
import { showPath } from './spelling.ts';
import { showsFolder } from './visibility.ts';

const namesTried = 200;

/** Says that a path does not exist, and what was probably meant. `namesIn` gives the visible ones of some names in a folder. */
export function notFoundError(
  policy: Policy,
  target: { path: string; real: string },
  namesIn: (real: string, choose: (names: string[]) => string[]) => string[],
): ScopeError {
  const show = (absolute: string): string => showPath(absolute, policy.roots);
  const isThere = (real: string): boolean =>
    policy.allows('read', real) &&
    lstatOrNone(real) !== undefined &&
    existingRealPath(real) === real &&
    !isInGitDirectory(real);
  let missing = target.real;
  // What the client may not know of counts as missing too.
  const isKnown = (real: string): boolean =>
    lstatOrNone(real)?.isDirectory() === true && (!policy.rootOf(real) || showsFolder(policy, real));
  while (missing !== path.dirname(missing) && !isKnown(path.dirname(missing))) missing = path.dirname(missing);
  const parent = path.dirname(missing);
  const misspelt = namesIn(parent, (names) => nearestNames(path.basename(missing), names, namesTried)).map((name) => {
    const corrected = childOf(parent, name) + target.real.slice(missing.length);
    return isThere(corrected) ? corrected : childOf(parent, name);
  });
  // A path is often given from the top of a project that lies one folder down.
  const below = (name: string): string => childOf(parent, name) + target.real.slice(parent.length);
  const isRoot = policy.roots.some((root) => root.path === parent);
  const oneDown = isRoot
    ? namesIn(parent, (names) => names.slice(0, namesTried))
        .map(below)
        .filter(isThere)
    : [];
  const nearest = [...oneDown, ...misspelt].slice(0, 3).map(show);

  let next = `List ${show(parent)} to see what does, or search by filename.`;
  if (!policy.rootOf(parent)) next = 'Its root is missing: is the drive plugged in?';
  else if (target.path.slice(parent.length).includes('*'))
    next = 'A path is no glob: find the files with list or search.';
  else if (nearest.length > 0) next = `Nearest: ${nearest.join(', ')}`;
  return new ScopeError('file_not_found', `${show(target.path)} does not exist. ${next}`, {
    path: target.path,
    nearest,
  });
}

export function nearestExisting(real: string): string {
  return lstatOrNone(real) || real === path.dirname(real) ? real : nearestExisting(path.dirname(real));
}
