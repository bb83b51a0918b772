import path from 'node:path';
import { notSupported, permissionDenied, ScopeError } from '../../../base/errors.ts';
import { abridge } from '../../../base/text.ts';
import type { Right } from '../../../policy/rule.ts';
import type { Config } from '../../../repo/config.ts';
import { Git } from '../../../repo/git.ts';
import { bareRepositoryAt, repositoryAt } from '../../../repo/repository.ts';
import { realPath } from '../../../system/real-path.ts';
import type { Context } from '../context.ts';
import { maskCredentials } from '../quoting.ts';
import { Scope } from '../scope.ts';

export interface Remote {
  url: string;
  protocol: 'https' | 'ssh' | 'file';
  /** The repository at a local path. */
  local?: { git: Git; scope: Scope };
}

export function remoteNames(config: Config): string[] {
  return [...new Set(config.settings.flatMap(({ key }) => /^remote\.(.*)\.(push)?url$/s.exec(key)?.[1] ?? []))];
}

/** Applies the longest matching `url.<base>.insteadOf`, as git does. */
function rewritten(config: Config, url: string, kind: 'insteadof' | 'pushinsteadof'): string | undefined {
  const [rule] = config.settings
    .filter(({ key, value }) => key.startsWith('url.') && key.endsWith(`.${kind}`) && url.startsWith(value))
    .toSorted((a, b) => b.value.length - a.value.length);
  return rule && rule.key.slice('url.'.length, -kind.length - 1) + url.slice(rule.value.length);
}

/** The URLs that git will really use for a remote's name, or for a URL. */
function urlsOf(config: Config, name: string, isPush: boolean): string[] {
  const plain = (url: string): string => rewritten(config, url, 'insteadof') ?? url;
  const configured = config.all(`remote.${name}.url`);
  const urls = configured.length > 0 ? configured : [name];
  if (!isPush) return [plain(urls[0]!)];
  const explicit = config.all(`remote.${name}.pushurl`).map(plain);
  const aliased = urls.flatMap((url) => rewritten(config, url, 'pushinsteadof') ?? []);
  return [explicit, aliased, urls.map(plain)].find((each) => each.length > 0)!;
}

function protocolOf(url: string): Remote['protocol'] {
  const scheme = /^([a-z][a-z\d+.-]*)(?:::|:\/\/)/i.exec(url)?.[1];
  const isHelper = scheme !== undefined && url.startsWith(`${scheme}::`);
  if (!isHelper && (scheme === 'https' || scheme === 'ssh' || scheme === 'file')) return scheme;
  // `host:path` is ssh, unless a slash or a drive letter comes first.
  if (scheme === undefined) return /^[^/]*:/.test(url) && !path.isAbsolute(url) ? 'ssh' : 'file';
  throw permissionDenied(
    `Only https, ssh and local paths in scope are allowed, not ${abridge(maskCredentials(url), 200)}. Use one of those.`,
  );
}

async function openLocal(
  context: Context,
  url: string,
  base: string,
  rights: readonly Right[],
): Promise<Remote['local']> {
  const { guard, host } = context.caller;
  const spelled = guard.absolute(/^(file:\/\/|~)/.test(url) ? url : path.resolve(base, url)).replace(/[/\\]\.git$/, '');
  const real = realPath(spelled);
  for (const absolute of [spelled, real]) {
    for (const each of rights) {
      const refusal = guard.policy.refusal(each, absolute, 'directory');
      if (refusal) throw guard.deny(each, spelled, refusal);
    }
  }
  const repository = repositoryAt(real) ?? bareRepositoryAt(real);
  // After a name, `..` leads elsewhere for git than for the guard if that name is a link.
  const isPlain = !/(^|[/\\])(?!\.\.?[/\\])[^/\\]+[/\\]+(\.[/\\]+)*(\.|%2e){2}([/\\]|$)/i.test(url);
  // Git expands `~name` to that user's home.
  if (!repository || !isPlain || /^~[^/]/.test(url))
    throw new ScopeError(
      'file_not_found',
      `${guard.show(spelled)} is neither a remote nor the plain path of a repository. See remote -v.`,
    );
  return { git: await Git.open(repository, host), scope: new Scope(guard, repository) };
}

/** Resolves and judges remotes, and gets the user's leave to reach them. A relative path starts at `base`. */
export async function reachRemotes(
  context: Context,
  names: readonly string[],
  base = context.scope.top,
): Promise<Remote[]> {
  const { invocation, git, caller, scope } = context;
  const isPush = invocation.name === 'push';
  const remotes: Remote[] = [];
  for (const name of names) {
    if (git.config.get(`remote.${name}.vcs`) !== undefined || git.config.get(`remotes.${name}`) !== undefined)
      throw notSupported(`${name} is a group of remotes, or needs a helper. Name a plain remote.`);
    for (const url of urlsOf(git.config, name, isPush)) {
      const protocol = protocolOf(url);
      remotes.push({
        url,
        protocol,
        local:
          protocol === 'file'
            ? await openLocal(context, url, base, isPush ? ['write', 'execute'] : ['read'])
            : undefined,
      });
    }
  }
  if (!scope.policy.has('git-network')) {
    const command = maskCredentials([...invocation.argv(), ...invocation.operands].join(' '));
    caller.confirm(
      `Let \`git ${abridge(command, 300)}\`, in ${context.cwd}, reach ${remotes.map(({ url }) => maskCredentials(url)).join(' and ')}?`,
      'The user can allow git-network.',
    );
  }
  return remotes;
}
