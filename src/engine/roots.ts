import { homedir } from 'node:os';
import path from 'node:path';
import { invalidRequest, ScopeError } from '../base/errors.ts';
import { isWithin, resolveTyped } from '../base/paths.ts';
import type { Root } from '../policy/rule.ts';
import { platform } from '../system/platform.ts';
import { lstatOrNone, realPath } from '../system/real-path.ts';

export function toRoots(typed: readonly string[], from: string): Root[] {
  const roots = typed.map((each) => {
    // An unset shell variable must not turn into the working directory.
    if (each === '')
      throw invalidRequest('A root is an empty string. Name a folder, or "." for the working directory.');
    const spelled = resolveTyped(each, from, homedir());
    const root = { spelled, path: realPath(spelled) };
    if (lstatOrNone(root.path)?.isDirectory() === false)
      throw invalidRequest(`The root ${spelled} is not a folder. Name the folder that holds it.`);
    return root;
  });
  return roots.filter((root, index) => roots.findIndex((other) => other.spelled === root.spelled) === index);
}

/** Hosts often start servers in `/`, the home folder or `C:\Windows\System32`, which nobody means to serve by default. */
export function workingDirectoryRoot(cwd: string): Root[] {
  const real = realPath(cwd);
  const system = process.env.SYSTEMROOT;
  const isInSystem = platform.isWindows && system !== undefined && isWithin(real, realPath(system));
  if (isInSystem || real === path.dirname(real) || real === realPath(homedir())) {
    throw invalidRequest(
      `The working directory is ${cwd}, too wide to serve by default. Name the folders to serve, as in: scopefs ~/projects`,
    );
  }
  return toRoots([cwd], cwd);
}

/** The parts of a file's roots that lie in the DIRs. */
export function narrowRoots(roots: readonly Root[], dirs: readonly Root[]): Root[] {
  return dirs.flatMap((dir) => {
    const shared = roots.some((root) => isWithin(dir.path, root.path))
      ? [dir]
      : roots.filter((root) => isWithin(root.path, dir.path));
    if (shared.length > 0) return shared;
    throw invalidRequest(
      `${dir.spelled} is outside the roots of the permissions file, which a DIR can only narrow. Add it to "roots".`,
    );
  });
}

/** Warnings for the roots that do not exist. They keep their place, so that relative paths keep their meaning. */
export function warnOfMissingRoots(roots: readonly Root[]): string[] {
  const missing = roots.filter((root) => !lstatOrNone(root.path)).map((root) => root.spelled);
  if (missing.length === roots.length)
    throw new ScopeError('file_not_found', `No root exists: ${missing.join(', ')}. Name a folder that does.`);
  return missing.map((root) => `The root ${root} does not exist; the others are served.`);
}
