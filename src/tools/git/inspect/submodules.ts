import { repositoryAt } from '../../../repo/repository.ts';
import type { Context } from '../context.ts';
import { statusEntries, type StatusEntry } from '../listings.ts';
import { openRepository } from '../open.ts';

type Place = Pick<Context, 'caller' | 'git' | 'scope'>;

/** A submodule that git would call modified, or say has untracked files, only for what the client may not read. */
export interface HiddenDirt {
  path: string;
  /** What may still be told of it. */
  shown: 'modified' | 'untracked' | undefined;
}

export async function findHiddenDirt({ caller, git, scope }: Place, paths: readonly string[]): Promise<HiddenDirt[]> {
  const found: HiddenDirt[] = [];
  const submodules = paths.length > 0 ? await git.submodulePaths() : [];
  for (const path of submodules.filter((each) => paths.includes(each))) {
    const repository = scope.isPlainFolder(path) ? repositoryAt(scope.absolute(path)) : undefined;
    const there = repository && (await openRepository(caller, repository).catch(() => undefined));
    if (!there) continue;
    const changes = await changesIn({ caller, ...there }, 'all');
    const [all, shown] = [changes.all, changes.shown].map(
      (entries) => new Set(entries.map(({ staged }) => (staged === '?' ? 'untracked' : 'modified'))),
    );
    if (shown!.size < all!.size) found.push({ path, shown: [...shown!][0] });
  }
  scope.withheld ||= found.length > 0;
  return found;
}

/** Settings under which git does not tell of that. */
export async function settingsThatHide({ git }: Place, dirt: readonly HiddenDirt[]): Promise<Record<string, string>> {
  if (dirt.length === 0) return {};
  const names = await git.run(['config', '--null', '--file=.gitmodules', '--get-regexp', String.raw`\.path$`]);
  const config: Record<string, string> = {};
  for (const { path, shown } of dirt) {
    const key = names.stdout.split('\0').find((record) => record.endsWith(`.path\n${path}`));
    // A repository that was simply added has no name, and so no setting of its own.
    const setting = key?.replace(/path\n.*/s, 'ignore') ?? 'diff.ignoresubmodules';
    const present = config[setting] ?? git.config.get(setting) ?? '';
    config[setting] = /^(all|dirty)$/.test(present) ? present : shown === 'modified' ? 'untracked' : 'dirty';
  }
  return config;
}

export async function hidingDirt(place: Place, paths: readonly string[]): Promise<Record<string, string>> {
  return settingsThatHide(place, await findHiddenDirt(place, paths));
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
