import path from 'node:path';
import { randomToken } from '../../base/digest.ts';
import { unlessFailing } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { childOf, isWithin } from '../../base/paths.ts';
import type { Runtime } from '../../base/runtime.ts';
import { Debounce, pacer } from '../../base/scheduling.ts';
import { gitDirectoryRule } from '../../policy/compile.ts';
import { keptPrefix, stagedPrefix } from '../../policy/protection.ts';
import type { Stats } from '../../system/file-handle.ts';
import { inotifyQueue } from '../../system/inotify-queue.ts';
import { platform } from '../../system/platform.ts';
import { lstatOrNone, realPath } from '../../system/real-path.ts';
import { changeFolderMode, makeLink, moveAway } from '../../system/sandbox/entries.ts';
import type { Reach } from '../../system/sandbox/sandbox.ts';
import { ensureStateFolder } from '../../system/state-folder.ts';
import { isSameFile } from '../../system/status.ts';
import { clockLagMs, isTouched } from '../../system/touched.ts';
import type { Guard } from '../guard.ts';
import { childrenOf } from '../visibility.ts';
import type { Exposure } from './exposure.ts';
import type { Boundary, HookTest, Place, Survey } from './survey.ts';

/** Tells a file that the user's `git switch` or `git pull` has brought from one that a program has made. */
export interface Checkouts {
  /** Whether git has been at work around a path since the program started. */
  mayExplain(real: string): boolean;
  isCommitted(real: string): Promise<boolean>;
  /** Whether it is the `.git` file of a work tree that a git directory names, which no program can write. */
  isWorkTreeLink(real: string): boolean;
}

export interface Duty {
  guard: Guard;
  runtime: Runtime;
  survey: Survey;
  isHook: HookTest | undefined;
  /** What the sandbox was made from. */
  boundaries: readonly Boundary[];
  folders: readonly Place[];
  privateFolders: readonly string[];
  exposure: Exposure;
  checkouts: Checkouts;
  /** Whether to set an entry aside as soon as it appears, and not only when the program has ended. */
  isBackground: boolean;
  /** Whether scopefs itself, for any client, has just changed a path, or with `orBelow` one in it. */
  isOwnChange(real: string, orBelow?: boolean): boolean;
  /** Whether another client's program has run since a time. */
  hasOthersProgram(sinceMs: number): boolean;
  stop(reason: string): void;
}

/** Holds the part of a scope that mounts cannot: names that do not exist yet, links, and masks that a save detaches. */
export class Watchdog {
  /** For the client, once each. */
  readonly notes: string[] = [];
  holdsMovedEntry: (() => boolean) | undefined;
  readonly #known = new Map<string, Boundary>();
  /** What lies under each mount that takes a right away. */
  readonly #masked = new Map<string, string | undefined>();
  /** The same for each that gives one. It follows a rename, and the right does not. */
  readonly #granted = new Map<string, Stats | undefined>();
  readonly #identities = new Map<string | undefined, Reach>();
  readonly #watched = new Map<string, { identity?: string; unwatch(): void }>();
  readonly #changed = new Map<string, Place>();
  /** New entries that run code, and are judged when the program has ended. */
  readonly #maybeCheckedOut = new Map<string, Boundary>();
  /** The folders that were closed to their owner, and have been opened to be looked into. */
  readonly #opened = new Map<string, { identity?: string; mode: number }>();
  readonly #soon = new Debounce(() => this.#lookAtChanged());
  readonly #onLoss = (): void => this.#poll();
  readonly #startedMs = Date.now();
  readonly #watchingAll: NodeJS.Timeout;
  /** Settles once all folders are watched, or the program has ended and they have been looked at. */
  readonly #ready: Promise<void>;
  #setReady!: () => void;
  readonly #finished: Promise<void>;
  #setFinished!: () => void;
  #isReady = false;
  #polling: NodeJS.Timeout | undefined;
  #isOver = false;

  constructor(private readonly duty: Duty) {
    for (const each of duty.boundaries) {
      this.#known.set(each.path, each);
      const isMask = each.refusal && each.around !== 'way' && each.reach !== 'write' && each.target === undefined;
      if (isMask && !isStaged(each)) this.#masked.set(each.path, identityOf(each.path));
      const isGrant = each.reach === 'write' || (each.reach === 'read' && each.around === 'way');
      if (isGrant && each.target === undefined) this.#granted.set(each.path, lstatOrNone(each.path));
    }
    for (const [real, identity] of this.#masked)
      if (identity) this.#identities.set(identity, this.#known.get(real)!.reach);
    const parents = new Set([...this.#masked.keys(), ...this.#granted.keys()].flatMap(ancestorsOf));
    for (const [index, folder] of duty.folders.entries())
      if (parents.has(folder.path) || (index < limits.foldersWatchedAtOnce && folder.reach !== 'way' && !folder.levels))
        this.#watch(folder);
    this.#ready = new Promise((resolve) => (this.#setReady = resolve));
    this.#finished = new Promise((resolve) => (this.#setFinished = resolve));
    // A short run is over before watches on a large tree would pay.
    const delayMs = duty.isBackground ? 0 : limits.watchDelayMs;
    this.#watchingAll = setTimeout(() => void this.#lookAtAll().finally(this.#setReady), delayMs);
    inotifyQueue().onLoss.add(this.#onLoss);
  }

  /** By the time it settles, `exposure` has all that appeared before the call. */
  async catchUp(): Promise<void> {
    await this.#ready;
    if (!this.#isOver) await (this.#polling ? this.#lookAtAll() : inotifyQueue().drain());
    if (this.#isOver) return this.#finished;
    this.#lookAtChanged();
    this.#checkHeld();
    this.duty.exposure.refresh();
  }

  /** Stops the program, and shows no more of its output. `cause` completes "since". */
  withhold(cause: string): void {
    this.duty.exposure.cause ??= cause;
    this.duty.stop(cause);
  }

  /** Once the program has ended. It yields between folders. A caller that cannot wait for a promise need not. */
  *finish(): Generator<Promise<unknown> | undefined> {
    this.#isOver = true;
    this.#soon.cancel();
    clearTimeout(this.#polling);
    clearTimeout(this.#watchingAll);
    inotifyQueue().onLoss.delete(this.#onLoss);
    for (const { unwatch } of this.#watched.values()) unwatch();
    this.#watched.clear();
    try {
      this.#checkMasks();
      this.duty.exposure.refresh();
      const folders: string[] = [];
      for (const folder of this.#sweep()) {
        if (folder.reach === 'write') folders.push(folder.path);
        yield;
      }
      for (const entry of this.#maybeCheckedOut.values()) {
        const committed = { is: false };
        yield this.duty.checkouts.isCommitted(entry.path).then((is) => (committed.is = is));
        if (!committed.is) this.#handleNew(entry, false);
      }
      if (this.duty.exposure.mayHaveCopies) yield* this.#setCopiesAside(folders);
    } finally {
      this.#closeOpened();
      this.#setReady();
      this.#setFinished();
    }
  }

  /** The innermost first. A mode that has been set since stays. */
  #closeOpened(): void {
    for (const [real, { identity, mode }] of [...this.#opened].toSorted(([a], [b]) => b.length - a.length))
      if (identityOf(real) === identity)
        unlessFailing(() => changeFolderMode(real, (now) => (now === (mode | 0o500) ? mode : now)));
    this.#opened.clear();
  }

  *#sweep(): Generator<Place> {
    for (let isDone = false; !isDone;) {
      const found: Boundary[] = [];
      yield* this.duty.survey.all(found, this.duty.isHook);
      isDone = this.#settle(found);
    }
  }

  async #lookAtAll(): Promise<void> {
    const pace = pacer();
    this.#checkMasks();
    this.#checkHeld();
    for (const folder of this.#sweep()) {
      if (!this.#polling && folder.reach !== 'way' && !this.#watched.has(folder.path)) this.#watch(folder);
      await pace();
      if (this.#isOver) return;
    }
    this.#isReady = true;
  }

  #watch(folder: Place): void {
    this.#watched.get(folder.path)?.unwatch();
    const { guard, exposure, isBackground } = this.duty;
    const onEvent = (event: string, name: string | null): void => {
      const real = path.join(folder.path, name ?? '');
      // A plain write makes no new name, though it can make a secret. A change of a folder's mode comes as a rename.
      if (event !== 'rename' && name !== null && !guard.policy.contentDecides(real) && !exposure.has(real)) return;
      // A build makes very many plain files, and in the foreground only what is hidden must be seen at once.
      const isPlain = !isBackground && name !== null && guard.policy.plainlyReadableIn(folder.path)(name);
      // A folder's own rename comes under its own name.
      if (!isPlain || name === path.basename(folder.path) || lstatOrNone(real)?.isFile() === false)
        this.#changed.set(folder.path, folder);
      this.#soon.trigger(1, 20);
    };
    const unwatch =
      platform.sandbox === 'bubblewrap' && inotifyQueue().watch(folder.path, onEvent, this.duty.runtime.warn);
    if (unwatch) this.#watched.set(folder.path, { identity: identityOf(folder.path), unwatch });
    else if (lstatOrNone(folder.path)) this.#poll();
  }

  #lookAtChanged(): void {
    const changed = [...this.#changed.values()];
    this.#changed.clear();
    this.#checkMasks();
    const isNew = (real: string): boolean => this.#isReady && this.#watched.get(real)?.identity !== identityOf(real);
    const found: Boundary[] = [];
    if (changed.some((top) => this.#watched.get(top.path)?.identity !== identityOf(top.path))) this.#checkHeld();
    for (const top of changed) {
      if (!lstatOrNone(top.path)) this.#forget(top.path);
      for (const folder of this.duty.survey.below(top, found, { isHook: this.duty.isHook, enters: isNew }))
        if (folder.reach !== 'way' && isNew(folder.path)) this.#watch(folder);
    }
    if (!this.#settle(found)) this.#poll();
  }

  #forget(real: string): void {
    this.#watched.get(real)?.unwatch();
    this.#watched.delete(real);
  }

  /** Where events are lost or not to be had, everything is looked at, again and again. */
  #poll(): void {
    if (this.#polling || this.#isOver) return;
    const look = async (): Promise<void> => {
      await this.#lookAtAll();
      if (!this.#isOver) this.#polling!.refresh();
    };
    this.#polling = setTimeout(() => void look(), limits.pollMs).unref();
  }

  #checkHeld(): void {
    if (this.holdsMovedEntry?.()) this.withhold('something that it had open has been moved out of scope');
  }

  #checkMasks(): void {
    // Seatbelt judges by path, so its rules outlast a save.
    if (platform.sandbox !== 'bubblewrap') return;
    for (const [real, mounted] of this.#granted) {
      const now = lstatOrNone(real);
      if (now && mounted && isSameFile(now, mounted)) continue;
      this.#granted.delete(real);
      const cause = `${this.#name(this.#known.get(real)!)} was replaced or moved, and it still had the old one`;
      if (!this.#isOver) this.duty.stop(cause);
      if (!now?.isFile()) this.withhold(cause);
    }
    for (const [real, identity] of this.#masked) {
      if (identityOf(real) === identity) continue;
      this.#masked.delete(real);
      const entry = this.#known.get(real)!;
      const cause = `${this.#name(entry)} was replaced or removed, which took its cover away`;
      if (entry.reach !== 'hidden') this.duty.stop(cause);
      else {
        this.#expose(entry);
        this.withhold(cause);
      }
    }
  }

  /** Deals with what is new. False if that has opened a folder, so that there is more to see. */
  #settle(found: readonly Boundary[]): boolean {
    // A foreground program may make what it likes for a while, as a test suite makes repositories.
    const setsAside = this.duty.isBackground || this.#isOver;
    let isDone = true;
    for (const entry of found) {
      const known = this.#known.get(entry.path);
      if (entry.around === 'way' || entry.bytes || isStaged(entry)) continue;
      const isNewToWrite =
        entry.around === 'write' && !(known?.refusal && known.reach !== 'write' && known.target === entry.target);
      if (this.#isExposed(entry)) {
        this.#expose(entry);
        const mustStop = this.duty.isBackground && entry.refusal !== gitDirectoryRule;
        // What is older than the run, or came while another client's program ran, may not be of this one's making.
        const isDoubtful =
          entry.refusal?.kind === 'deny' &&
          (this.#isBornBefore(entry.path, clockLagMs) || this.duty.hasOthersProgram(this.#startedMs));
        if (mustStop || isDoubtful || !isNewToWrite || isOthers(entry.path) || this.duty.isOwnChange(entry.path, true))
          this.withhold(this.#hasAppeared(entry));
      }
      const closed = this.#closedBy(entry);
      if (closed !== undefined) {
        this.duty.exposure.add({ path: closed, kind: kindOf(entry), isUnpacked: false, sinceMs: this.#startedMs });
        if (this.duty.isBackground || entry.around !== 'write') this.withhold(this.#hasAppeared(entry));
      }
      // The program must not get to change what the user has just approved.
      if (!setsAside && isNewToWrite && entry.refusal && this.duty.isOwnChange(entry.path))
        this.duty.stop(this.#hasAppeared(entry));
      if (entry.around !== 'write' || !setsAside) continue;
      if (entry.isUnlistable && !known?.isUnlistable) {
        const mode = unlessFailing(() => changeFolderMode(entry.path, (old) => old | 0o500));
        if (mode !== undefined && (mode & 0o500) !== 0o500) {
          this.#opened.set(entry.path, { identity: identityOf(entry.path), mode });
          isDone = false;
        }
      } else if (entry.refusal && isNewToWrite) {
        if (!this.#handleNew(entry)) isDone = false;
      }
    }
    for (const { path: real, target, around } of setsAside ? this.duty.boundaries : []) {
      if (target === undefined || around !== 'write' || this.#known.get(real)?.target !== target || lstatOrNone(real))
        continue;
      if (this.duty.isOwnChange(real)) this.#known.delete(real);
      else if (unlessFailing(() => (makeLink(real, target), true)))
        this.notes.push(`Put back ${this.#name(this.#known.get(real)!)}, a link that this client may not change.`);
    }
    return isDone;
  }

  /** Whether the program could read what has become hidden since its sandbox was made. */
  #isExposed({ path: real, reach, refusal, type }: Boundary): boolean {
    if (reach !== 'hidden' || !refusal || type === 'symlink') return false;
    return this.#known.get(real)?.reach !== 'hidden' && this.#identities.get(identityOf(real)) !== 'hidden';
  }

  /** A link with a hidden name hides its target too. Gives the target of a new one, if the program can reach it. */
  #closedBy({ path: real, reach, refusal, target }: Boundary): string | undefined {
    if (target === undefined || reach !== 'hidden' || this.#known.get(real)?.target === target) return undefined;
    const { policy } = this.duty.guard;
    const { covering } = policy.parts.denials.match(real);
    if (!refusal || !(covering.deny ?? covering.unreadable ?? policy.contentDecides(real))) return undefined;
    const closed = unlessFailing(() => realPath(real));
    return closed !== undefined && policy.allows('read', closed, 'directory') ? closed : undefined;
  }

  #expose(entry: Boundary): void {
    const { path: real, refusal } = entry;
    if (refusal === gitDirectoryRule)
      return this.duty.exposure.add({ path: childOf(real, 'config'), kind: 'git config', isUnpacked: true });
    const isUnpacked = (lstatOrNone(path.dirname(real))?.birthtimeMs ?? 0) > this.#startedMs;
    this.duty.exposure.add({ path: real, kind: kindOf(entry), isUnpacked });
  }

  #isBornBefore(real: string, marginMs = 0): boolean {
    const bornMs = lstatOrNone(real)?.birthtimeMs ?? 0;
    return bornMs > 0 && bornMs < this.#startedMs - marginMs;
  }

  #hasAppeared(entry: Boundary): string {
    return `${this.#name(entry)} has appeared, which its sandbox does not cover`;
  }

  *#setCopiesAside(writable: readonly string[]): Generator<undefined> {
    const { guard, exposure, privateFolders } = this.duty;
    const queue = [...new Set(writable), ...privateFolders];
    const before = new Map(this.duty.folders.map((folder) => [folder.path, folder]));
    // What was there before may hold the user's own work, whatever else it has been given.
    const wasThere = (real: string): boolean => {
      if (this.#isBornBefore(real)) return true;
      const folder = before.get(path.dirname(real));
      return folder !== undefined && this.duty.survey.seenAt(folder).some(({ name }) => name === path.basename(real));
    };
    for (const folder of queue) {
      const isPrivate = privateFolders.some((each) => isWithin(folder, each));
      for (const { name, type } of unlessFailing(() => childrenOf(folder)) ?? []) {
        const real = childOf(folder, name);
        if (isPrivate && type === 'directory') queue.push(real);
        if (type !== 'file' || !exposure.isCopy(real)) continue;
        if (!isPrivate && (wasThere(real) || !guard.policy.allows('write', real) || this.duty.isOwnChange(real)))
          continue;
        const place = this.#setAside(real);
        if (place && !isPrivate)
          this.notes.push(
            `Set aside ${guard.show(real)}, which holds the content of a hidden file. It is now ${place}.`,
          );
      }
      yield;
    }
  }

  /** Gives its new place, if it could be moved. */
  #setAside(real: string): string | undefined {
    const { runtime } = this.duty;
    const name = `${randomToken()}-${path.basename(real)}`.slice(0, 100);
    const shelf = unlessFailing(() => realPath(ensureStateFolder(runtime.stateFolder, 'set-aside')));
    const beside = path.join(path.dirname(real), `${keptPrefix}${name}`);
    const place = moveAway(real, [...(shelf ? [path.join(shelf, name)] : []), beside]);
    if (place !== undefined || lstatOrNone(real))
      runtime.warn(
        `${real} appeared beside a running program, and ${place ? `was moved to ${place}` : 'could not be moved away'}.`,
      );
    return place;
  }

  /** False if a folder has been opened by it. */
  #handleNew(entry: Boundary, mayWait = true): boolean {
    const { guard, isBackground } = this.duty;
    const { kind } = entry.refusal!;
    const { covering } = guard.policy.parts.denials.match(entry.path);
    const isGit = entry.refusal === gitDirectoryRule;
    const runs = isGit || kind === 'unwritable' || kind === 'frozen' || (covering.unwritable && !covering.unprotect);
    const wasLink = this.#known.get(entry.path)?.target !== undefined;
    if (path.basename(entry.path).startsWith(keptPrefix)) return true;
    // A program cannot move what is masked, so one that has moved went with a folder of the user's.
    const hasMoved = this.#identities.has(identityOf(entry.path)) || (isGit && this.#isOlderThanRun(entry.path));
    const isUsers = isGit
      ? entry.type === 'file' && this.duty.checkouts.isWorkTreeLink(entry.path)
      : !runs && !wasLink && kind === 'deny' && this.#isFromOutside(entry);
    // A program can turn a file or a folder that a tool has just made into a link or a git directory.
    const isBare = isGit && !covering.closed;
    const asked = isBare ? childOf(entry.path, randomToken()) : entry.path;
    const isOwn = entry.type !== 'symlink' && this.duty.isOwnChange(asked, !runs);
    if (hasMoved || isUsers || isOwn || !(runs || wasLink || (kind === 'deny' && !isBackground))) {
      if (runs) this.duty.stop(this.#hasAppeared(entry));
      else if (!hasMoved && !(isBackground && this.#isExposed(entry)))
        this.notes.push(
          `Left in place, and not covered by undo: ${this.#name(entry)}, which is now closed to this client.`,
        );
      this.#known.set(entry.path, entry);
      return true;
    }
    if (mayWait && runs && !isGit && !wasLink && this.duty.checkouts.mayExplain(entry.path)) {
      this.duty.stop(this.#hasAppeared(entry));
      this.#maybeCheckedOut.set(entry.path, entry);
      return true;
    }
    // Without HEAD, a folder that was made into a git directory is a folder again, with the user's files in it.
    const real = isBare ? path.join(entry.path, 'HEAD') : entry.path;
    const place = this.#setAside(real);
    if (place === undefined && !lstatOrNone(real)) return true;
    const what = isGit
      ? 'it is a git directory. Use execute_git'
      : runs
        ? 'it can make something run. The user can allow it with --unprotect GLOB'
        : 'this client may not write there';
    if (place === undefined) this.#known.set(entry.path, entry);
    const where = kind === 'deny' ? " The server's log says where it is." : ` It is now ${place}.`;
    this.notes.push(
      place
        ? `Set aside ${isBare ? 'the HEAD of ' : ''}${this.#name(entry)}, which was new: ${what}.${where}`
        : `Tell the user to look at ${this.#name(entry)}, which is new and could not be set aside: ${what}.`,
    );
    return !isBare || place === undefined;
  }

  /** Whether it is older than the run, and was not among what the program could move. */
  #isFromOutside({ path: real, type }: Boundary): boolean {
    const stats = lstatOrNone(real);
    if (platform.sandbox !== 'bubblewrap' || !stats || !this.#isBornBefore(real, clockLagMs)) return false;
    const { folders, survey } = this.duty;
    if (type === 'directory') return !folders.some(({ inode }) => inode === stats.ino);
    // The inodes of files are not known, so each old file must still be accounted for.
    const isWhole = (folder: Place): boolean =>
      survey
        .seenAt(folder)
        .every((each) => each.type !== type || this.#isBornBefore(childOf(folder.path, each.name), clockLagMs));
    return stats.nlink === 1 && folders.every((folder) => folder.reach !== 'write' || isWhole(folder));
  }

  /** A git directory that was the same before the run would have been masked, had the program been able to reach it. */
  #isOlderThanRun(gitDirectory: string): boolean {
    // Under Seatbelt, a program can rename one out of its private folders.
    if (platform.sandbox !== 'bubblewrap' || !lstatOrNone(gitDirectory)?.isDirectory()) return false;
    const queue = [gitDirectory];
    for (const real of queue) {
      if (isTouched(real, this.#startedMs - clockLagMs)) return false;
      const entries = lstatOrNone(real)?.isDirectory() ? unlessFailing(() => childrenOf(real)) : [];
      if (!entries) return false;
      for (const { name } of entries) queue.push(childOf(real, name));
    }
    return true;
  }

  #name({ path: real, refusal }: Boundary): string {
    const { guard } = this.duty;
    const isClosed = refusal?.kind === 'deny' || !guard.policy.roots.some((root) => isWithin(real, root.path));
    return isClosed ? 'an entry that is out of scope' : guard.show(real);
  }
}

function kindOf({ refusal }: Boundary): 'secret' | 'denied' {
  return refusal?.kind === 'unreadable' ? 'secret' : 'denied';
}

/** A program in the sandbox can make nothing that belongs to another user. */
function isOthers(real: string): boolean {
  const owner = lstatOrNone(real)?.uid;
  return owner !== undefined && owner !== process.getuid?.() && owner !== lstatOrNone(path.dirname(real))?.uid;
}

/** An inode's number is given out again, but not with the same time of birth. */
function identityOf(real: string): string | undefined {
  const stats = lstatOrNone(real);
  return stats && `${stats.dev} ${stats.ino} ${stats.birthtimeMs}`;
}

/** A change in progress, which comes and goes by itself. */
function isStaged({ path: real }: Boundary): boolean {
  return path.basename(real).startsWith(stagedPrefix) && lstatOrNone(real)?.isDirectory() !== true;
}
