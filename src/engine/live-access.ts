import { homedir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { permissionDenied, toScopeError } from '../base/errors.ts';
import { resolveTyped } from '../base/paths.ts';
import { Debounce } from '../base/scheduling.ts';
import { Guard } from '../guard/guard.ts';
import type { Access, Launch } from '../policy/launch.ts';
import { Authority } from '../system/authority.ts';
import { StampedFile } from '../system/stamped-file.ts';
import { accessLoader } from './access.ts';
import { LinkSurvey } from './link-survey.ts';

const authority = Authority.ambient('a guard passes the paths that it has checked');

/** An editor may empty the file before it writes it. */
const settleMs = 30;

/** A client's rights as its permissions file gives them now. Each use checks the file, so no call can miss a save. */
export class LiveAccess {
  readonly #listeners = new Set<() => void>();
  readonly #checkSoon = new Debounce(() => this.#check());
  #access: Access;
  #guard: Guard;
  /** Why the file cannot be used, while it cannot. */
  #fault: string | undefined;
  #watcher: Promise<{ close(): Promise<void> }> | undefined;

  private constructor(
    private readonly file: StampedFile | undefined,
    private readonly poll: boolean,
    private readonly links: LinkSurvey,
    private readonly load: () => Access,
    private readonly events: { warn(message: string): void; onChange(): void },
  ) {
    this.#access = load();
    this.#guard = new Guard(authority, this.#access.policy);
    this.#access.warnings.forEach((warning) => events.warn(warning));
  }

  /** `onChange` is called before anything is done with the new rights. */
  static async open(launch: Launch, stateFolder: string, events: LiveAccess['events']): Promise<LiveAccess> {
    const path = launch.permissions && resolveTyped(launch.permissions, launch.cwd, homedir());
    const links = new LinkSurvey();
    return new LiveAccess(
      path ? new StampedFile(path) : undefined,
      launch.poll,
      links,
      await accessLoader(launch, stateFolder, links),
      events,
    );
  }

  /** While the file is broken, this is the last that it gave. */
  get access(): Access {
    this.#check();
    return this.#access;
  }

  /** Without a look at the file. */
  get lastAccess(): Access {
    return this.#access;
  }

  /** Throws while the file is broken. */
  get guard(): Guard {
    // The cause may lie outside the file, as with a root that was missing.
    this.#check(this.#fault !== undefined || this.links.hasGrown());
    if (this.#fault === undefined) return this.#guard;
    throw permissionDenied(`Everything is denied until the user mends the permissions file. ${this.#fault}`);
  }

  /** Hears soon after each save, even with no call to notice it. Gives the way to stop. */
  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    if (this.file) this.#watcher ??= this.#watch(this.file.path);
    return () => this.#listeners.delete(listener);
  }

  close(): void {
    this.#listeners.clear();
    this.#checkSoon.cancel();
    void this.#watcher?.then((watcher) => watcher.close());
  }

  #check(retry = false): void {
    const isSaved = this.file?.hasChanged() ?? false;
    if (!isSaved && !retry) return;
    try {
      this.#access = this.load();
      this.#guard = new Guard(authority, this.#access.policy);
      this.#fault = undefined;
      for (const warning of this.#access.warnings) this.events.warn(warning);
    } catch (error) {
      const { message, details } = toScopeError(error);
      // The user's message may name the other clients.
      this.#fault = (details.forClient as string | undefined) ?? message;
      if (!isSaved) return;
      this.events.warn(`Everything is denied until the permissions file is mended. ${message}`);
    }
    this.events.onChange();
    queueMicrotask(() => [...this.#listeners].forEach((listener) => listener()));
  }

  async #watch(path: string): Promise<{ close(): Promise<void> }> {
    // Loading chokidar must not hold up the reply that is being made.
    await sleep(settleMs, undefined, { ref: false });
    const { watch } = await import('chokidar');
    const check = (): void => this.#checkSoon.trigger(settleMs, 10 * settleMs);
    return watch(path, { persistent: false, atomic: false, backend: this.poll ? 'polling' : 'auto' })
      .on('all', check)
      .on('ready', check)
      .on('error', (error) =>
        this.events.warn(`A save of ${path} now takes effect at the next call. ${toScopeError(error).message}`),
      );
  }
}
