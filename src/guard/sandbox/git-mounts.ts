import path from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { lstatOrNone, realPath } from '../../system/real-path.ts';
import type { Mount } from '../../system/sandbox/sandbox.ts';
import type { Boundary } from './survey.ts';

/** A git directory that uncovers nothing. */
export interface ShownGit {
  gitDirectory: string;
  /** By their names in it: the config to show in place of its own, and the files that this names. */
  texts: Readonly<Record<string, string | Buffer>>;
  /** The name of the file that holds the rest of a split index. */
  sharedIndex?: string;
  /** The real paths that the index has as submodules. */
  submodules: ReadonlySet<string>;
  /** The files of objects that are hidden all the same. */
  masked: readonly string[];
  /** Whether it uncovers nothing even with the objects that have entered it since. */
  isStillClean(): Promise<boolean>;
  /** Why the answers of git in a command that has ended may differ from those of the user's git. */
  caveats(command: string): string[];
}

/** Not hooks, logs, patches, or the directories of submodules and other work trees. */
const shown = [
  'HEAD index packed-refs shallow objects refs reftable info/grafts',
  'ORIG_HEAD MERGE_HEAD MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD BISECT_START BISECT_LOG sequencer',
  ...['head-name', 'onto', 'orig-head', 'interactive', 'msgnum', 'end', 'done', 'git-rebase-todo'].map(
    (name) => `rebase-merge/${name}`,
  ),
  ...['head-name', 'onto', 'orig-head', 'applying', 'rebasing', 'next', 'last'].map((name) => `rebase-apply/${name}`),
].flatMap((names) => names.split(' '));

/** From outside, git takes this for a repository and spares its files. Inside, it refuses to work. */
const closedRepository: Mount['holds'] = {
  folders: ['objects', 'refs'],
  files: {
    HEAD: 'ref: refs/heads/hidden\n',
    config: '[core]\n\trepositoryformatversion = 1\n[extensions]\n\thidden-from-programs = true\n',
  },
};

/**
 * The mounts of a scope, with a git directory shown. Its parts lie in the empty folder that hides it, so no save by git
 * can detach one. Nothing if git would miss a rule or a repository, since it would then clean what the user's git spares.
 */
export function withGit(git: ShownGit, mounts: readonly Mount[], boundaries: readonly Boundary[]): Mount[] | undefined {
  const inGit = (name: string): string => path.join(git.gitDirectory, name);
  const parts = [...shown, ...(git.sharedIndex ? [git.sharedIndex] : [])]
    .map(inGit)
    .filter((real) => lstatOrNone(real));
  if ([...parts, ...['info/exclude', ...Object.keys(git.texts)].map(inGit)].some((real) => realPath(real) !== real))
    return undefined;

  const hidden = boundaries.filter(
    ({ path: real, reach }) => reach === 'hidden' && isWithin(real, path.dirname(git.gitDirectory)),
  );
  const named = (name: string): Boundary[] => hidden.filter((each) => path.basename(each.path) === name);
  const nested = named('.git').filter(
    ({ path: real }) => real !== git.gitDirectory && !git.submodules.has(path.dirname(real)),
  );
  if (named('.gitignore').length > 0 || nested.some(({ type }) => type === 'symlink')) return undefined;
  const markers = new Set(nested.map((each) => each.path));
  const closed = inGit('hidden');
  const asRepository = (mount: Mount): Mount =>
    mount.isFolder ? { ...mount, holds: closedRepository } : { ...mount, text: `gitdir: ${closed}\n` };
  return [
    ...mounts.map((mount) => (markers.has(mount.path) ? asRepository(mount) : mount)),
    ...(nested.some(({ isFolder }) => !isFolder) ? [asRepository({ path: closed, reach: 'way', isFolder: true })] : []),
    ...parts.map((real): Mount => {
      return { path: real, reach: 'read', isFolder: lstatOrNone(real)?.isDirectory() === true, isExposed: true };
    }),
    ...git.masked.map((real): Mount => ({ path: real, reach: 'hidden', isFolder: false })),
    ...Object.entries(git.texts).map(([name, text]): Mount => ({
      path: inGit(name),
      reach: 'read',
      isFolder: false,
      text,
    })),
  ];
}
