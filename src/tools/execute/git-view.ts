import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { stampOf } from '../../base/stamp.ts';
import type { ShownGit } from '../../guard/sandbox/git-mounts.ts';
import type { Policy } from '../../policy/policy.ts';
import { looksSecret, type SecretKind } from '../../policy/secrets.ts';
import { objectFormatOf, objectsStamp, readBlobs } from '../../repo/blobs.ts';
import type { Setting } from '../../repo/config.ts';
import { Git } from '../../repo/git.ts';
import { indexStamp } from '../../repo/index-file.ts';
import { alternatesOf, findRepository, indexFile, linkedWorkTreesOf } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { bytesIn, namesInFolder } from '../../system/files.ts';
import { lstatOrNone, realPath } from '../../system/real-path.ts';
import { withoutHiddenPaths } from './git-rules.ts';
import { ObjectFiles } from './object-files.ts';

/** Settings that hold no credential, and name no program or path. */
const harmless =
  /^(core\.(filemode|ignorecase|symlinks|abbrev|quotepath|precomposeunicode|autocrlf|eol|sparsecheckout(cone)?)|index\.sparse|sparse\.\w+|status\.showuntrackedfiles|branch\..+\.merge|remote\..+\.fetch)$/;
/** These count only in the repository's own config. */
const format = /^(core\.(repositoryformatversion|bare)|extensions\.(objectformat|refstorage))$/;
const addresses = /^(remote\..+\.url|branch\..+\.remote)$/;

/** Git writes an object a moment before the index or the commit that gives it a path. */
const settleMs = 300;

/** What has been judged of one repository. */
interface History {
  stamp?: string;
  /** False for good once a commit or the index has had a path that the client may not read. */
  isClean: boolean;
  /** The commits and tags, and the trees and blobs that a commit or the index has given a readable path. */
  readable: Set<string>;
  files: ObjectFiles;
  /** The files that hold any other object, unless they cannot be hidden. */
  masked?: string[];
  /** The caches at the end of the index. They are read once something is hidden. */
  index?: Buffer;
  sharedIndex?: string;
  submodules: Set<string>;
}

/** Decides, for one policy, what a program may see of a git directory: only objects that are proven to be readable. */
export class GitView {
  readonly #histories = new Map<string, History>();

  constructor(private readonly policy: Policy) {}

  /** Of the repository around a folder. `hidden` are the files and folders that the program may not read. */
  async shownAt(cwd: string, hidden: readonly string[], host: GitEnvironment): Promise<ShownGit | undefined> {
    const repository = findRepository(cwd);
    if (!repository || repository.commonDirectory !== path.join(repository.top, '.git')) return undefined;
    if (alternatesOf(repository).length > 0) return undefined;
    const { gitDirectory } = repository;
    const stamp = `${objectsStamp(repository, host)} ${indexStamp(repository)}`;
    const history = this.#histories.get(gitDirectory) ?? emptyHistory(gitDirectory);
    this.#histories.set(gitDirectory, history);
    try {
      if (!history.isClean) return undefined;
      const git = await Git.open(repository, host);
      if (history.stamp !== stamp) {
        history.isClean = await this.#judge(git, history);
        // Git may remove a folder of objects meanwhile.
        history.masked = unlessFailing(() => history.files.toHide(objectFormatOf(git)));
        history.stamp = stamp;
      }
      const texts = settingsToShow(git, this.policy, hidden);
      if (!history.isClean || !history.masked || !texts) return undefined;
      if (
        hidden.length > 0 &&
        mayName((history.index ??= cachesOf(bytesIn(indexFile(repository)) ?? Buffer.alloc(0))), hidden)
      )
        return undefined;
      const [objects, masked] = [objectsStamp(repository, host), history.masked.filter((real) => lstatOrNone(real))];
      const isCovered = async (): Promise<boolean> => {
        // A stamp is taken once for each host.
        const later = { ...host, signal: undefined };
        if (objectsStamp(repository, later) === objects) return true;
        return (await this.shownAt(cwd, hidden, later))?.masked.every((real) => masked.includes(real)) ?? false;
      };
      const isStillClean = async (): Promise<boolean> => (await isCovered()) || sleep(settleMs).then(isCovered);
      const [index, refs] = [indexStamp(repository), frozenRefsStamp(gitDirectory)];
      // A mere `git status` writes the index too.
      const isOutdated = (): boolean =>
        frozenRefsStamp(gitDirectory) !== refs ||
        (indexStamp(repository) !== index && objectsStamp(repository, { ...host }) !== objects);
      const { sharedIndex, submodules } = history;
      const caveats = (command: string): string[] =>
        [
          ...(isOutdated() ? ['The repository changed during the run, so what git said there may be wrong.'] : []),
          ...(/\bgit(\s|$)/.test(command) ? blindSpotsOf(git, command, submodules) : []),
        ].map((caveat) => `${caveat} Ask execute_git.`);
      return { gitDirectory, texts, sharedIndex, submodules, masked, isStillClean, caveats };
    } catch {
      host.signal?.throwIfAborted();
      // What cannot be judged stays hidden.
      history.isClean = false;
      return undefined;
    }
  }

  /** Looks at every commit, reachable or not, that it has not seen before, and at the index. */
  async #judge(git: Git, history: History): Promise<boolean> {
    const options = { timeoutMs: limits.historyCheckMs };
    history.index = undefined;
    const found = new Set<string>();
    const suspects = new Map<string, SecretKind>();
    const tops = [git.repository.top, ...linkedWorkTreesOf(git.repository).filter((top) => this.policy.rootOf(top))];
    // A rule on any work tree holds for the history that they share. What is on the disk says nothing of an old version.
    const isReadable = (relative: string, id: string, isGitlink: boolean): boolean =>
      tops.every((top) => {
        const real = childOf(top, relative);
        const kind = this.policy.contentDecides(real);
        if (kind && kind !== 'env') suspects.set(id, kind);
        if (!isGitlink) found.add(id);
        return this.policy.allows('read', real) && !(kind === 'env' && path.basename(real) === '.env');
      });
    const [staged, all] = await Promise.all([
      git.records(['ls-files', '-z', '--stage'], options),
      git.text(['cat-file', '--buffer', '--batch-all-objects', '--unordered', '--batch-check=%(objectname)'], options),
    ]);
    const nameIn = (entry: string): string => entry.slice(entry.indexOf('\t') + 1);
    const gitlinks = staged.filter((entry) => entry.startsWith('160000'));
    history.submodules = new Set(gitlinks.map((entry) => childOf(git.repository.top, nameIn(entry))));
    // The shared part of a split index still has the entries that were unstaged since.
    const shared = await sharedIndexOf(git);
    history.sharedIndex = shared && path.basename(shared);
    const earlier = shared
      ? await git.records(['ls-files', '-z', '--stage'], { ...options, environment: { GIT_INDEX_FILE: shared } })
      : [];
    for (const entry of [...staged, ...earlier]) {
      if (!isReadable(nameIn(entry), entry.split(' ', 2)[1]!, entry.startsWith('160000'))) return false;
    }
    // To tell an object's type git must open it, so it is asked only about those that are not known.
    const isKnown = (id: string): boolean => found.has(id) || history.readable.has(id);
    const input = all.replace(/^(\w+)\n/gm, (line, id: string) => (isKnown(id) ? '' : line));
    const types = await git.text(['cat-file', '--buffer', '--batch-check'], { ...options, input });
    const objects = types.split('\n').map((line) => line.split(' '));
    const idsOf = (wanted: string): string[] => objects.flatMap(([id, type]) => (type === wanted ? id! : []));
    const commits = idsOf('commit');
    const ofCommits = { ...options, input: `${commits.join('\n')}\n` };
    const diff = 'diff-tree --stdin -z -r -t -c --root --raw --no-abbrev --no-renames --no-commit-id'.split(' ');
    const [records, topTrees] =
      commits.length === 0
        ? [[], '']
        : await Promise.all([
            git.records(diff, ofCommits),
            git.text(['rev-list', '--stdin', '--no-walk=unsorted', '--format=%T'], ofCommits),
          ]);
    for (let index = 0; index < records.length; index += 2) {
      // A merge has a mode and an id for each parent. The result's id comes last, before the status.
      const record = records[index]!;
      const id = record.split(' ').at(-2)!;
      if (/^:+(0[04]0000 )+\w{40}/.test(record)) found.add(id);
      else if (!record.startsWith(':') || !isReadable(records[index + 1]!, id, /\b160000 /.test(record))) return false;
    }
    for (const [id, bytes] of suspects.size > 0 ? await readBlobs(git, [...suspects.keys()]) : [])
      if (looksSecret(bytes, suspects.get(id)!)) return false;
    for (const id of [...commits, ...idsOf('tag'), ...(topTrees.match(/^\w+$/gm) ?? [])]) found.add(id);
    if (!idsOf('tree').every(isKnown)) {
      // While the message of a commit is being written, only the index leads to its trees.
      const listing = ['rev-list', '--single-worktree', '--objects', '--indexed-objects', '--no-object-names'];
      const indexed = new Set((await git.text(listing, options)).split('\n'));
      for (const id of idsOf('tree')) if (indexed.has(id)) found.add(id);
    }
    for (const id of found) history.readable.add(id);
    return true;
  }
}

/** Git replaces these files, and a program's mounts keep the old ones. */
function frozenRefsStamp(gitDirectory: string): string {
  const all = ['HEAD', 'packed-refs'].map((name) => lstatOrNone(childOf(gitDirectory, name)));
  return all.map((stats) => stats && stampOf(stats)).join();
}

function blindSpotsOf({ config, repository }: Git, command: string, submodules: ReadonlySet<string>): string[] {
  const spots: string[] = [];
  if (/\b(stash|reflog|walk-reflogs)\b|@\{[-\d]|\blog\b.* -g\b/.test(command))
    spots.push("A program's git sees no reflog and no list of stashes.");
  if (command.includes('FETCH_HEAD')) spots.push("A program's git sees no FETCH_HEAD.");
  if (!/\b(status|diff|describe|ls-files|archive)\b|--filters/.test(command)) return spots;
  // Many users have the filter of LFS set for all repositories.
  const attributes = childOf(repository.top, '.gitattributes');
  const isNamed = lstatOrNone(attributes)?.isFile() && unlessFailing(() => bytesIn(attributes))?.includes('filter=');
  if (config.settings.some(({ key, isUsers }) => key.startsWith('filter.') && (isNamed || !isUsers)))
    spots.push(
      "A program's git runs no filters, so it may take a filtered file for modified, or give its stored bytes.",
    );
  if (submodules.size > 0) spots.push("A program's git sees no changes in submodules.");
  return spots;
}

async function sharedIndexOf(git: Git): Promise<string | undefined> {
  const { gitDirectory } = git.repository;
  if (!namesInFolder(gitDirectory).some((name) => name.startsWith('sharedindex.'))) return undefined;
  const name = path.basename((await git.text(['rev-parse', '--shared-index-path'])).trim());
  return name ? path.join(gitDirectory, name) : undefined;
}

/** From the first place where one of the two may start. */
function cachesOf(index: Buffer): Buffer {
  const starts = ['TREE', 'UNTR'].map((signature) => index.indexOf(signature)).filter((at) => at !== -1);
  return Buffer.from(index.subarray(Math.min(index.length, ...starts)));
}

/** Whether a cache in the index may name what is hidden: that of untracked files, or a folder that has been unstaged. */
function mayName(index: Buffer, hidden: readonly string[]): boolean {
  return index.includes('UNTR') || hidden.some((real) => index.includes(`${path.basename(real)}\0-1 `));
}

function emptyHistory(gitDirectory: string): History {
  const readable = new Set<string>();
  const files = new ObjectFiles(path.join(gitDirectory, 'objects'), (id) => readable.has(id));
  return { isClean: true, readable, files, submodules: new Set() };
}

/** The config, with copies of the user's ignore rules and attributes. Nothing if one of those may not be shown. */
function settingsToShow(git: Git, policy: Policy, hidden: readonly string[]): ShownGit['texts'] | undefined {
  const { config, provenance, repository } = git;
  const texts: Record<string, string | Buffer> = {};
  const settings: Pick<Setting, 'key' | 'value'>[] = config.settings.filter(
    ({ key, isUsers }) => harmless.test(key) || (!isUsers && (format.test(key) || addresses.test(key))),
  );
  // Git would fail on a submodule's hidden git directory.
  settings.push({ key: 'diff.ignoresubmodules', value: 'dirty' });
  for (const [key, file] of [
    ['core.excludesfile', git.globalExcludesFile()],
    ['core.attributesfile', git.globalAttributesFile()],
  ] as const) {
    const bytes = lstatOrNone(realPath(file))?.isFile() ? bytesIn(file) : undefined;
    if (!bytes) continue;
    // A repository's setting could name any file.
    const setting = config.settings.findLast((each) => each.key === key);
    const isUsers = (!setting || provenance.isUsers(setting)) && !provenance.isExposed(file);
    if (!isUsers && !policy.allows('read', realPath(file))) return undefined;
    const shown = withoutHiddenPaths(bytes, repository.top, policy, hidden);
    if (!shown) return undefined;
    texts[key] = shown;
    settings.push({ key, value: path.join(repository.gitDirectory, key) });
  }
  for (const name of ['info/exclude', 'info/attributes', 'info/sparse-checkout']) {
    const bytes = bytesIn(path.join(repository.gitDirectory, name));
    if (!bytes) continue;
    const shown = withoutHiddenPaths(bytes, repository.top, policy, hidden);
    if (!shown) return undefined;
    texts[name] = shown;
  }
  return { ...texts, config: scrubbedConfig(settings) };
}

function scrubbedConfig(settings: readonly Pick<Setting, 'key' | 'value'>[]): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return settings
    .map(({ key, value }) => {
      const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key)!;
      const shown = addresses.test(key) ? value.replace(/(?<=:\/\/).*@|[?#].*/gs, '') : value;
      return `[${section}${subsection === undefined ? '' : ` ${quote(subsection)}`}]\n\t${name} = ${quote(shown)}\n`;
    })
    .join('');
}
