import { LRUCache } from 'lru-cache';
import { homedir } from 'node:os';
import path from 'node:path';
import { ScopeError } from '../base/errors.ts';
import { resolveTyped } from '../base/paths.ts';
import type { Environment } from '../system/environment.ts';
import { textIn } from '../system/files.ts';
import { realPath } from '../system/real-path.ts';
import { StampedFile } from '../system/stamped-file.ts';
import type { Repository } from './repository.ts';
import { GitFailure, pathOutsideRoots, startGit, type GitEnvironment } from './start-git.ts';

export interface Setting {
  /** With its section and name in lower case, as git prints it. */
  key: string;
  value: string;
  /** Whether it belongs to the user's global or system config, or to a file that those include. */
  isUsers: boolean;
  /** `system`, `global`, `local` or `worktree`. */
  scope: string;
  /** The real path of the file that sets it. */
  file: string;
}

/** Git's configuration for one repository, in the order that git reads it. */
export class Config {
  constructor(
    readonly settings: readonly Setting[],
    /** Those behind an `includeIf` that does not hold now. It may on another branch, or in a new work tree. */
    readonly dormant: readonly Setting[],
    /** The files that git reads for it, whether or not they exist. */
    readonly files: readonly string[],
  ) {}

  all(key: string): string[] {
    return this.settings.filter((setting) => setting.key === key).map((setting) => setting.value);
  }

  get(key: string): string | undefined {
    return this.all(key).at(-1);
  }

  isOn(key: string): boolean {
    return !isOff(this.get(key) ?? '');
  }
}

export function isOff(value: string): boolean {
  return /^(false|no|off|0|)$/i.test(value);
}

export function objectFormatOf({ config }: { config: Config }): string {
  return config.get('extensions.objectformat') === 'sha256' ? 'sha256' : 'sha1';
}

export function homeOf(environment: Environment): string {
  return environment.HOME ?? homedir();
}

/** The folder `git` in the user's XDG configuration. */
export function userGitFolder(environment: Environment): string {
  return path.join(environment.XDG_CONFIG_HOME || path.join(homeOf(environment), '.config'), 'git');
}

const createCache = (): LRUCache<string, { config: Config; sources: StampedFile[]; isStale: boolean }> =>
  new LRUCache({ max: 200 });

/** Asks git only when a file that it would read has changed. */
export async function readConfig(repository: Repository, host: GitEnvironment): Promise<Config> {
  const cache = host.runtime.service(createCache);
  const key = JSON.stringify([repository, host.environment]);
  const kept = cache.get(key);
  if (kept && !(kept.isStale ||= kept.sources.some((source) => source.hasChanged()))) return kept.config;

  // Stamped before git reads them, so that a change in between is noticed next time. So a new include costs a second run.
  const files = new Set([...usualFiles(repository, host.environment), ...(kept?.config.files ?? [])]);
  const sources = Array.from(files, (file) => new StampedFile(file));
  const { settings, dormant, consulted } = await listSettings(repository, host);
  const config = new Config(settings, dormant, [...new Set([...files, ...consulted])]);
  // Git takes a git directory that is being replaced for none, and lists the user's config alone.
  const hasOwn = settings.some(({ isUsers }) => !isUsers);
  if (!hasOwn && /^\s*\w+\s*=/m.test(textIn(path.join(repository.commonDirectory, 'config')) ?? ''))
    throw new ScopeError('conflict', "Git could not read the repository's config. Try again, or check its HEAD.");
  cache.set(key, { config, sources, isStale: !hasOwn || config.files.length > files.size });
  return config;
}

/** Whether a setting can be there at all, by the text of the files. It spares starting git. */
export function maySet(repository: Repository, environment: Environment, name: RegExp): boolean {
  return usualFiles(repository, environment).some((file) => {
    const text = textIn(file) ?? '';
    return name.test(text) || /\[include/i.test(text);
  });
}

export function usualFiles({ gitDirectory, commonDirectory }: Repository, environment: Environment): string[] {
  return [
    environment.GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    environment.GIT_CONFIG_GLOBAL ?? path.join(homeOf(environment), '.gitconfig'),
    path.join(userGitFolder(environment), 'config'),
    path.join(commonDirectory, 'config'),
    path.join(gitDirectory, 'config.worktree'),
  ];
}

async function listSettings(
  repository: Repository,
  host: GitEnvironment,
): Promise<{ settings: Setting[]; dormant: Setting[]; consulted: string[] }> {
  const cwd = path.parse(repository.top).root;
  const consulted = new Set<string>();
  const includes: { file: string; isUsers: boolean }[] = [];

  const list = async (only?: (typeof includes)[number]): Promise<Setting[]> => {
    const args = ['config', '--list', '-z', '--show-scope', '--show-origin', ...(only ? [`--file=${only.file}`] : [])];
    const environment = { ...host.environment, PATH: pathOutsideRoots(host), GIT_DIR: repository.gitDirectory };
    const output = await startGit(host, args, { cwd, environment });
    if (output.code !== 0 && !only) throw new GitFailure(output);
    const records = output.stdout.matchAll(/(\w+)\0[^:\0]*:([^\0]*)\0([^\n\0]*)(?:\n([^\0]*))?\0/g);
    return Array.from(records, ([, scope, origin, key, value = 'true']) => {
      const file = path.resolve(cwd, origin!);
      const isUsers = only?.isUsers ?? (scope !== 'local' && scope !== 'worktree');
      consulted.add(file);
      if (/^include(if\..*)?\.path$/s.test(key!))
        includes.push({ file: resolveTyped(value, path.dirname(file), homeOf(host.environment)), isUsers });
      if (key!.startsWith('includeif.onbranch:')) consulted.add(path.join(repository.gitDirectory, 'HEAD'));
      return { key: key!, value, isUsers, scope: scope!, file: realPath(file) };
    });
  };

  const settings = await list();
  const dormant: Setting[] = [];
  // Listing a file may add to `includes`.
  for (const included of includes) {
    if (consulted.has(included.file)) continue;
    consulted.add(included.file);
    if (textIn(included.file)) dormant.push(...(await list(included)));
  }
  return { settings, dormant, consulted: [...consulted] };
}
