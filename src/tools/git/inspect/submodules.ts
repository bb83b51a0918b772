import { repositoryAt } from '../../../repo/repository.ts';
import type { Context } from '../context.ts';
import { statusEntries, type StatusEntry } from '../listings.ts';
import { openRepository } from '../open.ts';

type Place = Pick<Context, 'caller' | 'git' | 'scope'>;

/** Settings under which git calls none of these submodules dirty for changes that the client may not read. */
export async function hidingDirt(place: Place, paths: readonly string[]): Promise<Record<string, string>> {
  const { caller, git, scope } = place;
  const config: Record<string, string> = {};
  const submodules = paths.length > 0 ? await git.submodulePaths() : [];
  for (const path of submodules.filter((each) => paths.includes(each))) {
    const repository = scope.isPlainFolder(path) ? repositoryAt(scope.absolute(path)) : undefined;
    const there = repository && (await openRepository(caller, repository).catch(() => undefined));
    if (!there) continue;
    const { all, shown } = await changesIn({ caller, ...there }, 'all');
    const isUntracked = ({ staged }: StatusEntry): boolean => staged === '?';
    const hidesUntracked = all.some(isUntracked) && !shown.some(isUntracked);
    if (shown.length === all.length || (shown.length > 0 && !hidesUntracked)) continue;
    const names = await git.run(['config', '--null', '--file=.gitmodules', '--get-regexp', String.raw`\.path$`]);
    const key = names.stdout.split('\0').find((record) => record.endsWith(`.path\n${path}`));
    const setting = key?.replace(/path\n.*/s, 'ignore');
    if (setting === undefined || /^(all|dirty)$/.test(git.config.get(setting) ?? '')) continue;
    config[setting] = shown.length > 0 ? 'untracked' : 'dirty';
    scope.withheld = true;
  }
  return config;
}

/** The changes of a work tree, and those that the client may know of. */
export async function changesIn(
  place: Place,
  untracked: 'all' | 'no',
): Promise<Record<'all' | 'shown', StatusEntry[]>> {
  const { git, scope } = place;
  const list = (config?: Record<string, string>): Promise<StatusEntry[]> =>
    statusEntries({ git, cwd: scope.top }, [`--untracked-files=${untracked}`], [], config);
  const all = await list();
  const config = await hidingDirt(
    place,
    all.map(({ path }) => path),
  );
  const rest = Object.keys(config).length > 0 ? await list(config) : all;
  return { all, shown: rest.filter(({ path }) => scope.admitsEntry(path)) };
}
