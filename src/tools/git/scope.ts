import path from 'node:path';
import { below, childOf, isWithin, withSlashes } from '../../base/paths.ts';
import { parentOf } from '../../base/relative-paths.ts';
import { andMore } from '../../base/text.ts';
import { isGitDirectory } from '../../guard/git-directory.ts';
import type { Guard } from '../../guard/guard.ts';
import { showsFolder } from '../../guard/visibility.ts';
import type { Policy, Refusal } from '../../policy/policy.ts';
import type { Config } from '../../repo/config.ts';
import { isMisnamed } from '../../repo/names.ts';
import { alternatesOf, linkedWorkTreesOf, type Repository } from '../../repo/repository.ts';
import type { Stats } from '../../system/file-handle.ts';
import { lstatOrNone } from '../../system/real-path.ts';
import { unescape } from './quoting.ts';

export const mostNamed = 10;

/** What is at such a path can be neither judged nor copied. */
const misnamed: Refusal = { kind: 'closed', text: 'a name that is not UTF-8' };

/** A client's read scope over the paths of one repository, for one call. Paths are git's: from the top, with `/`. */
export class Scope {
  readonly policy: Policy;
  readonly top: string;
  /** Whether the reply must say that something may have been left out. */
  withheld = false;
  /** The unreadable paths met so far, each cut short at the highest folder that is closed as a whole. */
  readonly hidden = new Set<string>();
  /** Those of them that are hidden only as files. A folder of that name, in another commit, may hold readable ones. */
  readonly #hiddenFiles = new Set<string>();
  /** Other work trees with the same history. What a rule denies there is denied here. */
  readonly #twins: string[];
  /** The commits that the command names. No ref need lead to them. */
  readonly commits = new Set<string>();
  /** The files whose protection depends on their content, and whether every version has proved harmless. */
  readonly #ambiguous = new Map<string, boolean | undefined>();
  readonly #plainFolders = new Map([['', true]]);
  readonly #closedFolders = new Map<string, string | undefined>([['', undefined]]);

  constructor(
    readonly guard: Guard,
    repository: Repository,
    config?: Config,
  ) {
    this.policy = guard.policy;
    this.top = repository.top;
    // A submodule's git directory lies apart from its main work tree, and names that in its config.
    const main = config?.settings.find(({ key, scope }) => key === 'core.worktree' && scope === 'local');
    this.#twins = [repository.commonDirectory, ...alternatesOf(repository).map((objects) => path.dirname(objects))]
      .filter((folder) => path.basename(folder) === '.git')
      .map((folder) => path.dirname(folder))
      .concat(main ? [path.resolve(repository.commonDirectory, main.value)] : [])
      // Denying the folder that holds linked work trees must not close the main one.
      .concat(linkedWorkTreesOf(repository).filter((top) => this.policy.visibilityOf(top) !== 'hidden'))
      .filter((top) => top !== this.top);
  }

  absolute(relative: string): string {
    return childOf(this.top, relative);
  }

  /** For judging what git would do there, also to a path that the client may not read. */
  stat(relative: string): Stats | undefined {
    return lstatOrNone(this.absolute(relative));
  }

  /** Of a path that lies in the work tree. */
  relative(absolute: string): string {
    return withSlashes(below(absolute, this.top));
  }

  show(relative: string): string {
    return this.guard.show(this.absolute(relative));
  }

  refusal(relative: string): Refusal | undefined {
    // A crafted tree can hold these names, and the policy judges only normal paths.
    if (/(^|\/)\.{0,2}\/|(^|\/)\.\.?$/.test(relative)) return { kind: 'outside' };
    const refusal = this.#refusalByRules(relative);
    return isMisnamed(relative) && (!refusal || refusal.kind === 'unreadable') ? misnamed : refusal;
  }

  /** Whether a path is closed only because it is not UTF-8. Its name may then be told. */
  isOnlyMisnamed(relative: string): boolean {
    return this.refusal(relative) === misnamed && !this.#isDeniedInTwin(relative);
  }

  #isDeniedInTwin(relative: string): boolean {
    return this.#twins.some((top) => this.policy.refusal('read', childOf(top, relative))?.kind === 'deny');
  }

  #refusalByRules(relative: string): Refusal | undefined {
    const absolute = this.absolute(relative);
    const refusal = this.policy.refusal('read', absolute, 'file', (named) => this.#contentAt(relative, named));
    if (refusal || this.#twins.length === 0) return refusal;
    return this.#twins
      .map((top) => this.policy.refusal('read', childOf(top, relative)))
      .find((r) => r?.kind === 'deny');
  }

  /** What is on the disk says nothing of the versions that git holds, so it decides only once those have been judged. */
  #contentAt(relative: string, named: string): string | undefined {
    if (isMisnamed(relative)) return undefined;
    if (named !== this.absolute(relative) || this.#ambiguous.get(relative)) return named;
    if (!this.#ambiguous.has(relative)) this.#ambiguous.set(relative, undefined);
    return undefined;
  }

  /** The files that have been hidden for an ambiguous name since the last call, though what is on the disk is harmless. */
  takeUndecided(): string[] {
    const paths = [...this.#ambiguous].flatMap(([relative, verdict]) => (verdict === undefined ? relative : []));
    for (const relative of paths) this.#ambiguous.set(relative, false);
    return paths.filter((relative) => this.policy.allows('read', this.absolute(relative)));
  }

  /** Stops hiding some of those, and forgets what has been hidden so far. Gives whether there were any. */
  open(paths: readonly string[]): boolean {
    if (paths.length === 0) return false;
    for (const relative of paths) this.#ambiguous.set(relative, true);
    this.hidden.clear();
    this.#hiddenFiles.clear();
    this.withheld = false;
    return true;
  }

  /** Whether built-in protection is what hides a file. Its name may then be told. */
  isSecret(relative: string): boolean {
    return this.refusal(relative)?.kind === 'unreadable' && !this.#isDeniedInTwin(relative);
  }

  /** Whether nothing but that keeps the client from writing it. */
  isOnlySecret(relative: string): boolean {
    const refusal = this.policy.refusal('write', this.absolute(relative));
    return this.isSecret(relative) && (!refusal || refusal.kind === 'unreadable');
  }

  get howToUnprotect(): string {
    const way = this.policy.parts.fromFile ? '"unprotect" in the permissions file' : '--unprotect GLOB';
    return `The user can run git on them, or lift the protection with ${way}.`;
  }

  list(paths: readonly string[]): string {
    return (
      paths
        .slice(0, mostNamed)
        .map((each) => this.show(each))
        .join(', ') + andMore(paths.length - mostNamed)
    );
  }

  /** Whether a file may be shown. One that may not is remembered. */
  admits(relative: string): boolean {
    return !this.refusal(relative) || this.#hide(relative, !this.#isClosed(this.absolute(relative)));
  }

  /** Whether all that lies below one of the hidden paths is hidden with it. */
  hidesBelow(relative: string): boolean {
    return this.hidden.has(relative) && !this.#hiddenFiles.has(relative);
  }

  /** Whether a path has been hidden so far, by itself or with a folder. */
  hasHidden(relative: string): boolean {
    for (let folder = parentOf(relative); folder !== ''; folder = parentOf(folder))
      if (this.hidesBelow(folder)) return true;
    return this.hidden.has(relative);
  }

  /** Whether a path is readable, and only built-in protection could hide anything below it. */
  isFreeOfRules(relative: string): boolean {
    const absolute = this.absolute(relative);
    const places = [
      absolute,
      ...this.#twins.map((top) => childOf(top, relative)),
      ...this.policy.roots.map((root) => root.path).filter((root) => isWithin(root, absolute)),
    ];
    const mayHide = places
      .flatMap((place) => this.policy.parts.denials.match(place).open)
      .some(({ kindsBelow, repeats }) => kindsBelow.has('deny') || (!repeats && kindsBelow.has('closed')));
    return !mayHide && !this.refusal(relative);
  }

  /** The same, for a file that git will read from the disk. */
  admitsOnDisk(relative: string): boolean {
    return this.admits(relative) && (this.isPlainFolder(parentOf(relative)) || this.#hide(relative));
  }

  admitsFolder(relative: string): boolean {
    if (isMisnamed(relative)) return this.#hide(relative);
    const absolute = this.absolute(relative);
    const visibility = this.policy.visibilityOf(absolute);
    const isOnTheWay = this.#holdsRoot(absolute) || (visibility === 'ancestor' && showsFolder(this.policy, absolute));
    return isOnTheWay || (visibility === 'open' && this.refusal(relative)?.kind !== 'deny') || this.#hide(relative);
  }

  /** For a name from one of git's lists of the disk, in which a folder ends with `/`. */
  admitsEntry(name: string): boolean {
    if (!name.endsWith('/')) return this.admitsOnDisk(name);
    const folder = name.slice(0, -1);
    return this.admitsFolder(folder) && (this.isPlainFolder(folder) || this.#hide(folder));
  }

  /** False where the way to a folder leads through a link or a git directory. */
  isPlainFolder(relative: string): boolean {
    let isPlain = this.#plainFolders.get(relative);
    if (isPlain === undefined) {
      const absolute = this.absolute(relative);
      isPlain =
        this.isPlainFolder(parentOf(relative)) && !lstatOrNone(absolute)?.isSymbolicLink() && !isGitDirectory(absolute);
      this.#plainFolders.set(relative, isPlain);
    }
    return isPlain;
  }

  /** Refuses a path that the caller named, by its name alone. A folder passes if something in it may be readable. */
  requireNamed(relative: string): void {
    const refusal = this.refusal(relative);
    const absolute = this.absolute(relative);
    if (!refusal || (refusal.kind !== 'deny' && !this.#isClosed(absolute))) return;
    throw this.guard.deny('read', absolute, refusal);
  }

  requireFile(relative: string): void {
    const refusal = this.refusal(relative);
    if (refusal) throw this.guard.deny('read', this.absolute(relative), refusal);
  }

  /** Drops the lines of git's messages that name a hidden path, however it is quoted or shortened. */
  scrub(text: string): string {
    if (text === '' || this.hidden.size === 0) return text;
    const names = [...this.hidden].map((hidden) => hidden.slice(hidden.lastIndexOf('/') + 1));
    const parts = new Set(names.flatMap((name) => name.split('\n')).filter(Boolean));
    const escaped = [...parts].map((name) => name.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
    const mention = new RegExp(`(?<![\\w.-])(${escaped.join('|')})(?![\\w-]|\\.\\w)`);
    const kept = text.split(/(?<=\n)/).filter((line) => !mention.test(line) && !mention.test(unescape(line)));
    const scrubbed = kept.join('');
    this.withheld ||= scrubbed !== text;
    return scrubbed;
  }

  #hide(relative: string, isOnlyFile = false): false {
    const name = this.#closedFolderOf(parentOf(relative)) ?? relative;
    if (!isOnlyFile || name !== relative) this.#hiddenFiles.delete(name);
    else if (!this.hidden.has(name)) this.#hiddenFiles.add(name);
    this.hidden.add(name);
    return false;
  }

  #closedFolderOf(folder: string): string | undefined {
    if (!this.#closedFolders.has(folder)) {
      const above = this.#closedFolderOf(parentOf(folder));
      this.#closedFolders.set(folder, above ?? (this.#isClosed(this.absolute(folder)) ? folder : undefined));
    }
    return this.#closedFolders.get(folder);
  }

  #isClosed(absolute: string): boolean {
    if (isMisnamed(this.relative(absolute))) return true;
    return this.policy.visibilityOf(absolute) === 'hidden' && !this.#holdsRoot(absolute);
  }

  #holdsRoot(absolute: string): boolean {
    return this.policy.roots.some((root) => root.path === absolute || root.path.startsWith(absolute + path.sep));
  }
}
