import path from 'node:path';
import { KiB, limits } from '../../base/limits.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import type { ShownGit } from '../../guard/sandbox/confinement.ts';
import { settingsIn } from '../../guard/sandbox/exposure.ts';
import type { Policy } from '../../policy/policy.ts';
import { looksSecret, type SecretKind } from '../../policy/secrets.ts';
import { objectsStamp, readBlobs } from '../../repo/blobs.ts';
import { Git } from '../../repo/git.ts';
import { indexStamp } from '../../repo/index-file.ts';
import { alternatesOf, findRepository, indexFile, linkedWorkTreesOf } from '../../repo/repository.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import { bytesIn, readNames } from '../../system/files.ts';
import { lstatOrNone } from '../../system/real-path.ts';

/** Settings that hold no credential, and name no program or path. */
const harmless =
  /^(core\.(repositoryformatversion|bare|filemode|ignorecase|symlinks|precomposeunicode|autocrlf|eol|sparsecheckout)|extensions\.(objectformat|refstorage)|branch\..+\.merge|remote\..+\.fetch)$/;
const addresses = /^(remote\..+\.url|branch\..+\.remote)$/;

const comparedBytes = 64 * KiB;
/** Past this many hidden entries, any content with no name may be theirs. */
const mostCompared = 2000;

/** What has been judged of one repository. */
interface History {
  stamp?: string;
  isClean: boolean;
  commits: Set<string>;
  /** The blobs that some commit or index has given a path, and the others with their sizes. */
  named: Set<string>;
  nameless: Map<string, number>;
  /** The settings in the small nameless ones. Like the next, it is looked up once something is hidden. */
  settings?: Set<string>;
  /** Whether the index has git's untracked cache, which names files that were never staged. */
  listsUntracked?: boolean;
}

/** Decides, for one policy, whether a program may see a git directory: only if all that it holds is readable. */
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
    const known = this.#histories.get(gitDirectory);
    const history: History = known ?? { isClean: true, commits: new Set(), named: new Set(), nameless: new Map() };
    this.#histories.set(gitDirectory, history);
    try {
      if (!history.isClean) return undefined;
      const git = await Git.open(repository, host);
      if (history.stamp !== stamp) history.isClean = await this.#judge(git, history);
      history.stamp = stamp;
      if (!history.isClean) return undefined;
      if (hidden.length > 0) {
        history.listsUntracked ??= bytesIn(indexFile(repository))?.includes('UNTR') ?? false;
        if (history.listsUntracked || (await wasStaged(hidden, git, history))) return undefined;
      }
      const [objects, masked] = [objectsStamp(repository, host), looseFilesOf(history.nameless.keys(), gitDirectory)];
      const isStillClean = async (): Promise<boolean> => {
        // A stamp is taken once for each host.
        const later = { ...host, signal: undefined };
        return objectsStamp(repository, later) === objects || (await this.shownAt(cwd, hidden, later)) !== undefined;
      };
      const index = indexStamp(repository);
      // A mere `git status` writes the index too.
      const isOutdated = (): boolean =>
        indexStamp(repository) !== index && objectsStamp(repository, { ...host }) !== objects;
      return { gitDirectory, config: scrubbedConfig(git), masked, isStillClean, isOutdated };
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
    [history.listsUntracked, history.settings] = [undefined, undefined];
    const suspects = new Map<string, SecretKind>();
    const tops = [git.repository.top, ...linkedWorkTreesOf(git.repository).filter((top) => this.policy.rootOf(top))];
    // A rule on any work tree holds for the history that they share. What is on the disk says nothing of an old version.
    const isReadable = (relative: string, id: string, isGitlink: boolean): boolean =>
      tops.every((top) => {
        const real = childOf(top, relative);
        const kind = this.policy.contentDecides(real);
        if (kind && kind !== 'env') suspects.set(id, kind);
        if (!isGitlink) history.named.add(id);
        return this.policy.allows('read', real) && !(kind === 'env' && path.basename(real) === '.env');
      });
    const [staged, all] = await Promise.all([
      git.records(['ls-files', '-z', '--stage'], options),
      git.text(['cat-file', '--buffer', '--batch-all-objects', '--unordered', '--batch-check=%(objectname)'], options),
    ]);
    for (const entry of staged) {
      if (!isReadable(entry.slice(entry.indexOf('\t') + 1), entry.split(' ', 2)[1]!, entry.startsWith('160000')))
        return false;
    }
    // To tell an object's type git must open it, so it is asked only about those that are not known.
    const input = all.replace(/^(\w+)\n/gm, (line, id: string) =>
      history.named.has(id) || history.commits.has(id) ? '' : line,
    );
    const types = await git.text(['cat-file', '--buffer', '--batch-check'], { ...options, input });
    const objects = types.split('\n').map((line) => line.split(' '));
    const commits = objects.flatMap(([id, type]) => (type === 'commit' ? id! : []));
    const diff = 'diff-tree --stdin -z -r -c --root --raw --no-abbrev --no-renames --no-commit-id'.split(' ');
    const records = commits.length > 0 ? await git.records(diff, { ...options, input: `${commits.join('\n')}\n` }) : [];
    for (let index = 0; index < records.length; index += 2) {
      // A merge has a mode and an id for each parent. The result's id comes last, before the status.
      const fields = records[index]!.split(' ');
      if (
        !fields[0]!.startsWith(':') ||
        !isReadable(records[index + 1]!, fields.at(-2)!, /\b160000 /.test(records[index]!))
      )
        return false;
    }
    for (const [id, bytes] of suspects.size > 0 ? await readBlobs(git, [...suspects.keys()]) : [])
      if (looksSecret(bytes, suspects.get(id)!)) return false;
    for (const id of commits) history.commits.add(id);
    const nameless = objects.filter(([id, type]) => type === 'blob' && !history.named.has(id!));
    history.nameless = new Map(nameless.map(([id, , size]) => [id!, Number(size)]));
    return true;
  }
}

/** What was staged and never committed may have been anything. Each costs a mount, so the newest go first. */
function looseFilesOf(ids: Iterable<string>, gitDirectory: string): string[] {
  const files = Array.from(ids, (id) => path.join(gitDirectory, 'objects', id.slice(0, 2), id.slice(2)));
  const loose = files.flatMap((real) => {
    const stats = lstatOrNone(real);
    return stats?.isFile() ? { real, madeMs: stats.mtimeMs } : [];
  });
  return loose
    .toSorted((a, b) => b.madeMs - a.madeMs)
    .slice(0, limits.maskedBlobs)
    .map(({ real }) => real);
}

/** A secret that was once staged by mistake is still there, under no name, and may have been edited since. */
async function wasStaged(hidden: readonly string[], git: Git, history: History): Promise<boolean> {
  const { nameless } = history;
  if (nameless.size === 0) return false;
  const [queue, files] = [[...hidden], [] as string[]];
  for (const real of queue) {
    const stats = lstatOrNone(real);
    if (stats?.isFile()) files.push(real);
    else if (stats?.isDirectory() && isWithin(real, git.repository.top))
      for (const name of readNames(real)) queue.push(childOf(real, name));
    if (queue.length > mostCompared) return true;
  }
  if (files.length === 0) return false;
  const small = [...nameless].flatMap(([id, size]) => (size <= comparedBytes ? id : []));
  const settings = (history.settings ??= new Set([...(await readBlobs(git, small)).values()].flatMap(settingsOf)));
  const ids = await git.text(['hash-object', '--no-filters', '--', ...files]);
  return (
    ids.split('\n').some((id) => nameless.has(id)) ||
    (settings.size > 0 && files.some((file) => settingsInFile(file).some((line) => settings.has(line))))
  );
}

function settingsOf(bytes: Buffer | undefined): string[] {
  return settingsIn(bytes?.toString('latin1') ?? '');
}

function settingsInFile(file: string): string[] {
  return (lstatOrNone(file)?.size ?? 0) > comparedBytes ? [] : settingsOf(bytesIn(file));
}

function scrubbedConfig({ config }: Git): string {
  const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return config.settings
    .filter(({ key, isUsers }) => !isUsers && (harmless.test(key) || addresses.test(key)))
    .map(({ key, value }) => {
      const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key)!;
      const shown = addresses.test(key) ? value.replace(/(?<=:\/\/).*@|[?#].*/gs, '') : value;
      return `[${section}${subsection === undefined ? '' : ` ${quote(subsection)}`}]\n\t${name} = ${quote(shown)}\n`;
    })
    .join('');
}
