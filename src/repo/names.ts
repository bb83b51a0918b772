import { notSupported } from '../base/errors.ts';
import type { Config } from './config.ts';

/**
 * Whether a name that git gave may have lost bytes, since its output is read as UTF-8. Such a name leads neither to the
 * file on the disk nor, handed back to git, to the same path, ref or setting.
 */
export function isMisnamed(name: string): boolean {
  return name.includes('\ufffd');
}

/** Such a program could not be turned off, and such a path or URL would be judged in the place of another. */
export function requireExactConfig({ settings }: Config, programs: readonly { key: string }[]): void {
  const places = settings.filter(({ key }) => /(path|file|url|worktree|insteadof)$/.test(key));
  if ([...programs.map(({ key }) => key), ...places.map(({ key, value }) => key + value)].some(isMisnamed))
    throw notSupported(
      'The git config has a program, a path or a URL whose name is not UTF-8, so it cannot be checked. Ask the user to rename that.',
    );
}
