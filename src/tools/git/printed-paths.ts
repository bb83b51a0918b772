import path from 'node:path';
import { isWithin, withSlashes } from '../../base/paths.ts';
import { join } from '../../base/relative-paths.ts';
import { abridge } from '../../base/text.ts';
import { findObjects } from '../../repo/objects.ts';
import { remoteNames } from './change/remotes.ts';
import type { Context } from './context.ts';
import { Invocation } from './invocation.ts';
import { exactly } from './pathspecs.ts';
import { splitAtPath } from './revisions.ts';

type Place = Pick<Context, 'caller' | 'invocation' | 'git' | 'scope' | 'cwd' | 'notes'>;

/**
 * The file tools print a path from the first root, or as a `file:` URL, and git takes one from `cwd`. Gives the
 * command with each such path in git's spelling. Whatever has a meaning for git as it stands is left alone.
 */
export async function withGitsPaths(place: Place): Promise<Invocation> {
  const { invocation, scope, cwd, notes } = place;
  const { name, flags, operands, paths, command } = invocation;
  const takes = command.operands ?? '';
  if (!/PATH|FILE|OBJECT/.test(takes)) return invocation;
  const changes: string[] = [];
  const respell = async (typed: string, from: string, mayBeRef: boolean): Promise<string> => {
    const spelled = await gitsSpelling(place, typed, from, mayBeRef);
    if (spelled !== undefined) changes.push(`${abridge(typed, 200)} was taken for ${abridge(spelled, 200)}`);
    return spelled ?? typed;
  };
  // These start with a pattern, or the names of attributes.
  const skipped =
    name === 'grep' ? Number(!invocation.has('-e')) : name !== 'check-attr' || invocation.has('--all') ? 0 : 1;
  const [first, second]: [string[], string[]] = [[], []];
  for (const [at, typed] of operands.entries()) {
    const atPath = /OBJECT|RANGE/.test(takes) && !typed.startsWith('file:') ? splitAtPath(typed) : undefined;
    if (atPath) first.push(`${atPath.revision}:${await respell(atPath.file, scope.top, false)}`);
    else if (at < skipped || !/PATH|FILE/.test(takes) || (paths && /OBJECT|RANGE|COMMIT|NAME/.test(takes)))
      first.push(typed);
    else first.push(await respell(typed, cwd, /OBJECT|RANGE|COMMIT/.test(takes)));
  }
  for (const typed of paths ?? []) second.push(await respell(typed, cwd, false));
  if (changes.length === 0) return invocation;
  notes.push(`Git's paths do not start at the first root, so ${changes[0]}${changes.length > 1 ? ', and so on' : ''}.`);
  return new Invocation(name, flags, first, paths && second);
}

async function gitsSpelling(place: Place, typed: string, from: string, mayBeRef: boolean): Promise<string | undefined> {
  const { caller, scope, git, cwd } = place;
  const root = scope.policy.roots[0]!.path;
  const isUrl = typed.startsWith('file://');
  // The path must spell out the way down to the repository or to `cwd`, or a slip could name another file.
  const anchor = isUrl ? scope.top : [scope.top, cwd].find((folder) => folder !== root && isWithin(folder, root));
  if (!anchor || (!isUrl && (from === root || /^(:|~|\.\.?([/\\]|$))/.test(typed) || path.isAbsolute(typed))))
    return undefined;
  const absolute = isUrl ? caller.guard.absolute(typed) : path.resolve(root, typed);
  if (!isWithin(absolute, anchor)) return undefined;
  const relative = (withSlashes(path.relative(from, absolute)) || '.') + (typed.endsWith('/') ? '/' : '');
  const spelled = /^[-:]/.test(relative) ? `./${relative}` : relative;
  if (isUrl) return spelled;

  const start = join(scope.relative(from), withSlashes(typed).split('/')[0]!);
  // Whether a hidden name exists must make no difference.
  if (scope.policy.visibilityOf(scope.absolute(start)) !== 'hidden') {
    if (scope.stat(start) || (await findObjects(git, [`HEAD:${start}`]))[0]) return undefined;
    if ((await git.run(['ls-files', '--', exactly(start)], { maxBytes: 1 })).stdout !== '') return undefined;
  }
  const refs = mayBeRef ? [typed, ...remoteNames(git.config).map((remote) => `refs/remotes/${remote}/${typed}`)] : [];
  // Only a name that a ref could have is looked up: `REV:path` would tell whether a path exists.
  const found = await findObjects(git, typed.includes(':') ? [] : refs);
  return found.some(Boolean) || (mayBeRef && /\.\./.test(typed)) ? undefined : spelled;
}
