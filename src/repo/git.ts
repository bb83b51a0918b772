import { LRUCache } from 'lru-cache';
import { devNull } from 'node:os';
import path from 'node:path';
import { notSupported, ScopeError } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { childOf, resolveTyped } from '../base/paths.ts';
import type { Stamp } from '../base/stamp.ts';
import { CheckedPath, type Executable } from '../guard/checked-path.ts';
import type { Environment } from '../system/environment.ts';
import { textIn } from '../system/files.ts';
import { realPath } from '../system/real-path.ts';
import { Config, homeOf, readConfig, userGitFolder } from './config.ts';
import { indexStamp, parseIndex, pathsIn } from './index-file.ts';
import { decodeName, rawPath } from './index-format.ts';
import { offlineLfs } from './lfs.ts';
import { isMisnamed, requireExactConfig } from './names.ts';
import { Provenance, type Program } from './programs.ts';
import { repositoryAt, type Repository } from './repository.ts';
import {
  expectGit,
  GitFailure,
  pathOutsideRoots,
  startGit,
  type GitEnvironment,
  type GitOutput,
  type StartOptions,
} from './start-git.ts';
import { requireVersion } from './version.ts';

export interface RunOptions extends Partial<StartOptions> {
  config?: Readonly<Record<string, string>>;
  /** Lets the repository's own hooks and programs run. Only for those that the user has trusted. */
  trusted?: boolean;
  /** Lets the hooks run though nothing is trusted. Only where all that would run are LFS's own. */
  stockHooks?: boolean;
  /** A folder of stand-ins to run in the place of the hooks. */
  hookGate?: string;
  /** Lets LFS download what a checkout needs. A command that is given `protocols` may reach its remote anyway. */
  lfsDownloads?: boolean;
  /** The transports that git may use, if not `lazyProtocols`. */
  protocols?: readonly string[];
}

const fixedEnvironment: Environment = {
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  // Git takes a colon for an editor that accepts the message as it is.
  GIT_EDITOR: ':',
  GIT_SEQUENCE_EDITOR: ':',
  GIT_OPTIONAL_LOCKS: '0',
  // A replacement ref could show a denied object under a readable name.
  GIT_NO_REPLACE_OBJECTS: '1',
  // Some of git's messages are read, so they must not be translated.
  LANGUAGE: 'en',
  // Into a pipe git would flush after every record.
  GIT_FLUSH: '0',
};

/** Settings that would colour the output, take a command past the paths that were judged for it, or leave work running after it. */
const fixedConfig = {
  'safe.bareRepository': 'explicit',
  ...Object.fromEntries(['ui', 'status', 'diff', 'branch', 'grep'].map((part) => [`color.${part}`, 'false'])),
  'diff.autoRefreshIndex': 'false',
  'diff.submodule': 'short',
  'log.follow': 'false',
  'log.diffMerges': 'separate',
  'status.submoduleSummary': 'false',
  // No editor opens, so a template and the status text would go into the message unread.
  'commit.template': devNull,
  'commit.status': 'false',
  'commit.verbose': 'false',
  // A line break in it would add steps to a rebase, `exec` among them.
  'rebase.instructionFormat': '%s',
  'submodule.recurse': 'false',
  'fetch.recurseSubmodules': 'false',
  'push.recurseSubmodules': 'no',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

/** Any other command may run `git status` in each submodule, under that submodule's config. */
const entersNoSubmodule = new Set(
  `blame branch cat-file check-attr check-ignore cherry clone config count-objects diff-tree fetch for-each-ref format-patch
   grep init log ls-files ls-remote ls-tree mailinfo mailsplit merge-base name-rev pack-objects push range-diff reflog remote
   rev-list rev-parse shortlog show show-branch show-ref symbolic-ref tag unpack-objects update-ref version`.split(
    /\s+/,
  ),
);

/** Git never tracks or lists a path of this name. */
export const matchesNothing = ':(top,literal).git';

/** The commands that change nothing, with the words that make sure of it. */
const queries = new RegExp(
  `^(${`blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files diff-tree for-each-ref grep
    hash-object log ls-files ls-remote ls-tree mailinfo mailsplit merge-base name-rev range-diff rev-list rev-parse shortlog
    show show-branch show-ref status verify-commit verify-tag version write-tree (branch|tag)\0--(list|show-current)
    (reflog|remote)\0show (stash|worktree|sparse-checkout)\0list clean\0--dry-run remote(\0--verbose)*$ remote\0get-url
    symbolic-ref(\0--(quiet|short))*\0[^\0]+$ (pack-objects|format-patch)\0--stdout apply\0--(check|stat|numstat|summary)
    config(\0--(null|name-only|file=[^\0]*))*\0--(list|get-regexp) submodule\0status bisect\0log
    lfs\0(version|ls-files|track$)`.replace(/\s+/g, '|')})(\0|$)`,
);

const createSubmodules = (): LRUCache<string, { stamp: Stamp; paths: string[] }> => new LRUCache({ max: 200 });

/** Git for one repository and one call. Nothing that the repository names is run, unless a caller says `trusted`. */
export class Git {
  readonly provenance: Provenance;
  /** The untrusted programs of this repository's config. */
  readonly programs: Program[];
  readonly #submodulePrograms = lazy(async () => this.#programsAt(await this.submodulePaths()));
  readonly #arrivingPrograms: Program[] = [];
  /** The transports over which a partial clone may fetch what it lacks. */
  lazyProtocols: readonly string[] = [];

  private constructor(
    readonly repository: Repository,
    readonly host: GitEnvironment,
    readonly config: Config,
    /** The N of git 2.N. */
    readonly version: number,
    private readonly overrides: Readonly<Record<string, string>> = {},
  ) {
    this.provenance = new Provenance(repository, host);
    this.programs = this.provenance.untrustedPrograms(config);
    requireExactConfig(config, this.programs);
  }

  /** `overrides` are settings for this call alone, none of which names a program or a path. */
  static async open(repository: Repository, host: GitEnvironment, overrides: Git['overrides'] = {}): Promise<Git> {
    const version = await requireVersion(host);
    const { settings, dormant, files } = await readConfig(repository, host);
    const added = Object.entries(overrides).map(([key, value]) => ({ key, value, scope: 'command', file: '' }));
    const config = new Config([...settings, ...added.map((each) => ({ ...each, isUsers: false }))], dormant, files);
    // A linked work tree heeds only its own config for this.
    const isMain = repository.gitDirectory === repository.commonDirectory;
    const workTree = settings.findLast(({ key, scope }) => key === 'core.worktree' && (isMain || scope === 'worktree'));
    const isShared = !isMain && config.isOn('extensions.worktreeconfig');
    const folder = workTree?.value ?? (isShared ? config.get('core.worktree') : undefined);
    if (folder && realPath(path.resolve(repository.gitDirectory, folder)) !== repository.top) {
      throw notSupported(
        'This repository sets core.worktree to another folder, so its paths cannot be judged. Ask the user to unset it.',
      );
    }
    return new Git(repository, host, config, version, overrides);
  }

  /** The same git for work that must be finished even though the call is cancelled. */
  steady(): Git {
    const git = new Git(
      this.repository,
      { ...this.host, signal: undefined },
      this.config,
      this.version,
      this.overrides,
    );
    git.#arrivingPrograms.push(...this.#arrivingPrograms);
    git.lazyProtocols = this.lazyProtocols;
    return git;
  }

  get hasReftable(): boolean {
    return this.config.get('extensions.refstorage') === 'reftable';
  }

  get isBare(): boolean {
    return this.repository.top === this.repository.gitDirectory;
  }

  /** A command that changes nothing. It runs at the top of the work tree, unless `cwd` says otherwise. */
  run(args: readonly string[], options: RunOptions = {}): Promise<GitOutput> {
    if (!queries.test(args.join('\0'))) throw new TypeError(`git ${args[0]} was run without the right to execute`);
    return this.#start(args, options);
  }

  /** Any other command needs a folder that the guard has passed for it. */
  change(folder: Executable, args: readonly string[], options: RunOptions = {}): Promise<GitOutput> {
    CheckedPath.require('execute', folder);
    return this.#start(args, options);
  }

  /** To call last, where more queries of this repository are likely. */
  async expectMore(): Promise<void> {
    expectGit(this.host, await this.environmentFor('log', {}));
  }

  /** One of the files in which git keeps the state of an operation. */
  stateFile(name: string): string | undefined {
    return textIn(path.join(this.repository.gitDirectory, name));
  }

  async #start(args: readonly string[], options: RunOptions): Promise<GitOutput> {
    const environment = await this.environmentFor(args[0]!, options);
    return startGit(this.host, args, { cwd: this.repository.top, ...options, environment });
  }

  /** The whole output of a command that must succeed. */
  async text(args: readonly string[], options?: RunOptions): Promise<string> {
    const output = await this.run(args, options);
    if (output.code !== 0) throw new GitFailure({ ...output, stdout: '' });
    if (output.truncated)
      throw new ScopeError('limit_exceeded', 'This reaches too many paths to check. Name fewer paths or commits.');
    return output.stdout;
  }

  /** The output of a command with `-z`. */
  async records(args: readonly string[], options?: RunOptions): Promise<string[]> {
    return (await this.text(args, options)).split('\0').slice(0, -1);
  }

  /** The paths in the index, from the top, with `/`. A submodule is one path; an unmerged one comes once. */
  async trackedPaths(): Promise<readonly string[]> {
    const index = parseIndex(this);
    return index ? pathsIn(this, index) : this.records(['ls-files', '-z', '--deduplicate']);
  }

  /** The user's own ignore rules. The file need not exist. */
  globalExcludesFile(): string {
    return this.#configuredPath('core.excludesfile') ?? path.join(userGitFolder(this.host.environment), 'ignore');
  }

  /** The user's own attributes. The file need not exist. */
  globalAttributesFile(): string {
    return this.#configuredPath('core.attributesfile') ?? path.join(userGitFolder(this.host.environment), 'attributes');
  }

  /** Where git looks for hooks, and whether the user's own config put them out of every client's reach. */
  hooks(side?: 'receive'): { folder: string; isUsers: boolean } {
    const { top, gitDirectory, commonDirectory } = this.repository;
    const setting = this.config.settings.findLast(({ key }) => key === 'core.hookspath');
    // The hooks of a push's far end run in the git directory, so a relative path starts there.
    const folder =
      this.#configuredPath('core.hookspath', side ? gitDirectory : top) ?? path.join(commonDirectory, 'hooks');
    return { folder, isUsers: !!setting && this.provenance.isUsers(setting) && !this.provenance.isExposed(folder) };
  }

  /** The untrusted programs of this repository and, at any depth, of its checked-out submodules. */
  async allPrograms(): Promise<Program[]> {
    return [...this.programs, ...(await this.#submodulePrograms()), ...this.#arrivingPrograms];
  }

  /** A checkout may make submodules of repositories that lie at these paths already, and git then enters them. */
  async expectSubmodules(paths: readonly string[]): Promise<void> {
    this.#arrivingPrograms.push(...(await this.#programsAt(paths)));
  }

  async #programsAt(paths: readonly string[]): Promise<Program[]> {
    if (paths.some(isMisnamed))
      throw notSupported(
        'The path of a submodule is not UTF-8, so the programs that it names cannot be checked. Ask the user to rename it.',
      );
    const programs: Program[] = [];
    for (const folder of paths.map((relative) => childOf(this.repository.top, relative))) {
      const repository = repositoryAt(folder);
      if (!repository || realPath(folder) !== folder) continue;
      const config = await readConfig(repository, this.host);
      programs.push(...(await new Git(repository, this.host, config, this.version).allPrograms()));
    }
    return programs;
  }

  async environmentFor(command: string, options: RunOptions): Promise<Environment> {
    const { trusted, protocols = trusted ? undefined : this.lazyProtocols } = options;
    const programs = entersNoSubmodule.has(command) ? this.programs : await this.allPrograms();
    const offline = options.protocols || options.lfsDownloads ? undefined : offlineLfs(this.repository);
    const config: Record<string, string> = { ...this.overrides, ...fixedConfig, ...offline, ...options.config };
    for (const { key, purpose, replacement } of programs) {
      if (replacement === undefined || (trusted && purpose !== 'speed' && purpose !== 'display')) continue;
      config[key] = replacement;
      if (key.startsWith('filter.') && replacement === '') config[key.replace(/\w+$/, 'required')] = 'false';
    }
    if (!trusted && !options.stockHooks && !this.hooks().isUsers) config['core.hooksPath'] = devNull;
    else if (this.config.dormant.some(({ key }) => key === 'core.hookspath'))
      config['core.hooksPath'] = this.hooks().folder;

    // The variable behind `-c`, quoted as git's quote.c reads it. Older gits drop GIT_CONFIG_COUNT when they enter a submodule.
    const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
    const settings = Object.entries(config).map(([key, value]) => `${quoted(key)}=${quoted(value)}`);
    const gate = options.hookGate === undefined ? '' : ` 'core.hooksPath'=${quoted(options.hookGate)}`;
    return {
      ...this.host.environment,
      ...fixedEnvironment,
      ...(!trusted && { PATH: pathOutsideRoots(this.host) }),
      ...(protocols && { GIT_ALLOW_PROTOCOL: protocols.join(':') }),
      // Git must settle on the repository that was judged, not on one above it.
      GIT_CEILING_DIRECTORIES: path.dirname(this.repository.top),
      ...(this.isBare && { GIT_DIR: this.repository.top }),
      GIT_CONFIG_PARAMETERS: settings.join(' ') + gate,
      ...(gate && { SCOPEFS_GATE: gate, SCOPEFS_HOOKS: this.hooks().folder }),
      ...options.environment,
    };
  }

  #configuredPath(key: string, from = this.repository.top): string | undefined {
    const value = this.config.get(key);
    return value === undefined ? undefined : resolveTyped(value, from, homeOf(this.host.environment));
  }

  async submodulePaths(): Promise<string[]> {
    const stamp = indexStamp(this.repository);
    const submodulesOf = this.host.runtime.service(createSubmodules);
    const kept = submodulesOf.get(this.repository.gitDirectory);
    if (kept?.stamp === stamp) return kept.paths;
    const paths =
      parseIndex(this)?.submoduleNames().map(decodeName) ??
      (await this.records(['ls-files', '-z', '--stage'])).filter((entry) => entry.startsWith('160000 ')).map(rawPath);
    submodulesOf.set(this.repository.gitDirectory, { stamp, paths });
    return paths;
  }
}
