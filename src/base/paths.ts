import path from 'node:path';

const hasDrives = path.sep === '\\';

/** Whether `child` is `folder` or lies below it. Both are absolute and normal; whole components are compared. */
export function isWithin(child: string, folder: string): boolean {
  if (!child.startsWith(folder)) return false;
  return child.length === folder.length || child[folder.length] === path.sep || folder.endsWith(path.sep);
}

/** `child`, which is within `folder`, without that prefix. Empty for the folder itself. */
export function below(child: string, folder: string): string {
  return child.slice(folder.endsWith(path.sep) ? folder.length : folder.length + 1);
}

/** `path.join` for parts that are normal already, at a fraction of its cost. */
export function childOf(folder: string, relative: string): string {
  if (relative === '') return folder;
  const native = hasDrives ? relative.replaceAll('/', path.sep) : relative;
  return folder.endsWith(path.sep) ? folder + native : folder + path.sep + native;
}

/** With `/` between components, as globs, git and URIs have it. */
export function withSlashes(native: string): string {
  return hasDrives ? native.replaceAll(path.sep, '/') : native;
}

/** The components of an absolute path. The first is its drive or share, or `/`. */
export function componentsOf(absolute: string): string[] {
  const { root } = path.parse(absolute);
  return [root, ...absolute.slice(root.length).split(path.sep).filter(Boolean)];
}

export function startsAtHome(typed: string): boolean {
  return typed === '~' || typed.startsWith('~/') || typed.startsWith(`~${path.sep}`);
}

/** Makes a path absolute as a shell would. A drive gets the capital that real paths have: editors send `c:`. */
export function resolveTyped(typed: string, from: string, home: string): string {
  const plain = hasDrives ? withPlainDrive(typed, from) : typed;
  const absolute = startsAtHome(plain) ? path.resolve(home, `.${plain.slice(1)}`) : path.resolve(from, plain);
  return hasDrives ? absolute.replace(/^[a-z]:/, (drive) => drive.toUpperCase()) : absolute;
}

/** Drives as other programs print them: `\\?\C:\a`, a URI's `/C:/a`, and the `/c/a` of Git Bash, Cygwin and WSL. */
function withPlainDrive(typed: string, from: string): string {
  const slashed = withSlashes(typed);
  const unprefixed = slashed.replace(/^\/\/[?.]\/UNC\//i, '//').replace(/^(?:\/\/[?.])?\/([a-z]:)(?:\/|$)/i, '$1/');
  // A folder may really be called `c`.
  if (unprefixed !== slashed || isWithin(path.resolve(from, typed), from)) return unprefixed;
  return slashed.replace(/^(?:\/cygdrive|\/mnt)?\/([a-z])(?:\/|$)/i, '$1:/');
}
