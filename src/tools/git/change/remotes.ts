import path from 'node:path';
import { notSupported, permissionDenied, ScopeError } from '../../../base/errors.ts';
import { startsAtHome } from '../../../base/paths.ts';
import { abridge } from '../../../base/text.ts';
import type { Right } from '../../../policy/rule.ts';
import type { Config } from '../../../repo/config.ts';
import { bareRepositoryAt, repositoryAt } from '../../../repo/repository.ts';
import { realPath } from '../../../system/real-path.ts';
import { closedRemotes, isDeniedRemote, isInClosedFile, namesDeniedPath } from '../closed-settings.ts';
import type { Context } from '../context.ts';
import { confirmOnce, isConfirmed, openRepository, type Opened } from '../open.ts';
import { maskCredentials } from '../quoting.ts';
import { fatal } from '../revisions.ts';

export interface Remote {
  url: string;
  protocol: 'https' | 'ssh' | 'file';
  /** The repository at a local path. */
  local?: Opened;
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

/** Masks the URLs of remotes that `config` would leave out. */
export function withoutClosedUrls(context: Context, text: string): string {
  const { git, scope } = context;
  const urls = git.config.settings
    .filter(
      (setting) =>
        /^((remote|submodule)\..+\.(push)?url|branch\..+\.(push)?remote)$/s.test(setting.key) &&
        !remoteNames(git.config).includes(setting.value) &&
        !/^\.?$/.test(setting.value),
    )
    .filter((setting) => isInClosedFile(context, setting) || namesDeniedPath(context, setting))
    .flatMap(({ value }) => [
      value,
      rewritten(git.config, value, 'insteadof'),
      rewritten(git.config, value, 'pushinsteadof'),
    ])
    // After a fetch git names the remote without its suffix.
    .flatMap((url) => (url ? [url, maskCredentials(url), url.replace(/(?<=.)\.git\/*$/, '')] : []))
    .toSorted((a, b) => b.length - a.length);
  const masked = urls.reduce((rest, url) => rest.replaceAll(url, '***'), text);
  scope.withheld ||= masked !== text;
  return masked;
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
  context: Pick<Context, 'caller'>,
  url: string,
  base: string,
  rights: readonly Right[],
): Promise<Remote['local']> {
  const { guard } = context.caller;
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
  const opened = await openRepository(context.caller, repository);
  // Git would take the folder above it for its work tree.
  if (opened.git.isBare && !opened.git.config.isOn('core.bare'))
    throw permissionDenied(`${guard.show(spelled)} is a git directory, but not a bare repository. Name its work tree.`);
  return opened;
}

/** Refuses a URL that no fetch would be allowed to use. A local one need not exist yet. */
export function judgeUrl({ caller: { guard }, git, scope }: Context, typed: string): void {
  const url = urlsOf(git.config, typed, false)[0]!;
  if (protocolOf(url) !== 'file') return;
  const spelled = guard.absolute(url.startsWith('file://') || startsAtHome(url) ? url : path.resolve(scope.top, url));
  const refusal = guard.policy.refusal('read', realPath(spelled.replace(/[/\\]\.git$/, '')), 'directory');
  if (refusal) throw guard.deny('read', spelled, refusal);
}

/** Git may use just the transports that were judged. */
export function over(remotes: readonly Remote[]): { protocols: string[] } {
  return { protocols: remotes.map((remote) => remote.protocol) };
}

/** Git passes none of its settings on to the other end of a local transport, so that gets its own. */
export function farEnd(remotes: readonly Remote[], receiving?: { runsHooks: boolean }): string[] {
  if (remotes.length === 0 || !remotes.every((remote) => remote.local)) return [];
  const settings = ['core.fsmonitor=', 'gc.auto=0', 'maintenance.auto=false', 'receive.autogc=false'];
  if (!receiving?.runsHooks) settings.push('core.hooksPath=/dev/null', 'core.alternateRefsCommand=true');
  const program = receiving ? 'receive-pack' : 'upload-pack';
  return [`--${program}=git ${settings.map((setting) => `-c ${setting}`).join(' ')} ${program}`];
}

/** The remotes from which a partial clone fetches what it lacks. */
export function promisorsOf(config: Config): string[] {
  return remoteNames(config).filter(
    (name) => config.isOn(`remote.${name}.promisor`) || config.get('extensions.partialclone') === name,
  );
}

/** With `git-network`, lets a partial clone fetch what it lacks, from a remote that a fetch could use. */
export async function allowLazyFetch(context: Pick<Context, 'caller' | 'git' | 'scope'>): Promise<void> {
  const { git, scope } = context;
  if (!scope.policy.has('git-network') || git.programs.some(({ purpose }) => purpose === 'network')) return;
  const urls = promisorsOf(git.config).flatMap((name) => urlsOf(git.config, name, false));
  try {
    for (const url of urls) if (protocolOf(url) === 'file') await openLocal(context, url, scope.top, ['read']);
    git.lazyProtocols = urls.map(protocolOf);
  } catch (error) {
    // Most commands need nothing fetched.
    if (!(error instanceof ScopeError)) throw error;
  }
}

const subjectOf = (url: string): string => `remote ${url}`;

/** Whether a fetch from a remote would be allowed, and need no question. */
export async function mayReach({ git, scope, caller }: Context, name: string): Promise<boolean> {
  const url = urlsOf(git.config, name, false)[0]!;
  const confirm = (question: string): never => {
    throw permissionDenied(question);
  };
  // The command may well need no remote, so nothing is asked or logged.
  const context = { caller: { ...caller, guard: caller.guard.silent, confirm } };
  try {
    const local = protocolOf(url) === 'file' ? await openLocal(context, url, scope.top, ['read']) : undefined;
    return scope.policy.has('git-network') || isConfirmed(caller, subjectOf(local?.scope.top ?? url));
  } catch (error) {
    if (error instanceof ScopeError) return false;
    throw error;
  }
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
    const isConfigured = !invocation.operands.includes(name) || remoteNames(git.config).includes(name);
    if (isConfigured && urlsOf(git.config, name, isPush).some((url) => isDeniedRemote(context, url))) {
      const subject = remoteNames(git.config).includes(name) ? `The remote ${name}` : 'The remote';
      throw permissionDenied(`${subject} lies in a folder that this client may not read. Name another remote.`);
    }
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
  const urls = remotes.map(({ url, local }) => (local ? local.scope.top : url));
  if (!scope.policy.has('git-network') && urls.length > 0) {
    confirmOnce(
      caller,
      urls.map(subjectOf),
      `Let \`${invocation.toString()}\`, in ${context.cwd}, reach ${urls.map(maskCredentials).join(' and ')}? A yes holds for fetching from there and pushing there, until this client disconnects.`,
      'The user can allow git-network.',
    );
  }
  return remotes;
}

export async function currentBranch({ git, before }: Context): Promise<string> {
  const head = before ? (await before.refs).head : (await git.run(['symbolic-ref', '--quiet', 'HEAD'])).stdout;
  return /refs\/heads\/(.*)/.exec(head)?.[1] ?? '';
}

/** The remote that git would choose. It is then named to git, so that both agree. */
export async function defaultRemote(context: Context): Promise<string> {
  const { config } = context.git;
  const branch = await currentBranch(context);
  const forPush = context.invocation.name === 'push' ? [`branch.${branch}.pushremote`, 'remote.pushdefault'] : [];
  const names = remoteNames(config);
  const chosen = [...forPush, `branch.${branch}.remote`]
    .map((key) => config.settings.findLast((setting) => setting.key === key))
    .find((setting) => setting?.value);
  const name = chosen?.value ?? (names.length === 1 ? names[0] : names.find((each) => each === 'origin'));
  const isTold = name === 'origin' || (chosen && !isInClosedFile(context, chosen));
  if (name === undefined || (!isTold && closedRemotes(context).includes(name)))
    throw fatal('No remote is configured for this branch. Name a remote or a URL.');
  return name;
}

/** What `remote` prints, without the remotes that `config` would leave out. */
export function withoutClosedRemotes(context: Context, listing: string): string {
  const closed = closedRemotes(context);
  context.scope.withheld ||= closed.length > 0;
  return listing.replace(/^([^\t\n]*).*\n/gm, (line, name: string) => (closed.includes(name) ? '' : line));
}
