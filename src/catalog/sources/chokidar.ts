import type { FSWatcher } from 'chokidar';
import { normalize } from 'node:path';
import { limits } from '../../base/limits.ts';
import { below, isWithin, withSlashes } from '../../base/paths.ts';
import { Debounce } from '../../base/scheduling.ts';
import type { ChangeSource, Observer } from './source.ts';

/**
 * macOS, Windows and `--poll`. Nothing proves that chokidar has reported all, so it vouches for no folder, and it
 * runs only while a client waits for changes, and for a while after.
 */
export class ChokidarSource implements ChangeSource {
  readonly name: string;
  givesHints = true;
  #watcher: Promise<FSWatcher | undefined> = Promise.resolve(undefined);
  #isRunning = false;
  readonly #linger = new Debounce(() => this.#restart(false));

  constructor(
    private readonly root: string,
    private readonly poll: boolean,
    private readonly observer: Observer,
  ) {
    this.name = poll ? 'polling' : 'chokidar';
  }

  watch(): undefined {}

  drain(): Promise<void> {
    return Promise.resolve();
  }

  /** A start scans the whole tree, and a client that has waited will mostly wait again. */
  keepLive(isLive: boolean): void {
    this.#linger.cancel();
    if (!isLive) this.#linger.trigger(limits.lingerMs, Infinity);
    else if (!this.#isRunning) this.#restart(true);
  }

  widen(): void {
    if (this.#isRunning) this.#restart(true);
  }

  async close(): Promise<void> {
    this.#linger.cancel();
    this.#restart(false);
    await this.#watcher;
  }

  #restart(shouldRun: boolean): void {
    this.#isRunning = shouldRun;
    this.#watcher = this.#watcher
      .then(async (running) => {
        await running?.close();
        return shouldRun ? this.#start() : undefined;
      })
      .catch(() => this.#fail());
  }

  async #start(): Promise<FSWatcher> {
    const { watch } = await import('chokidar');
    const relative = (path: string): string => withSlashes(below(normalize(path), this.root));
    return (
      watch(this.root, {
        backend: this.poll ? 'polling' : 'auto',
        pollingInterval: limits.pollMs,
        pollingBinaryInterval: limits.pollMs,
        ignored: (path) => isWithin(normalize(path), this.root) && !this.observer.covers(relative(path)),
        ignoreInitial: true,
        ignorePermissionErrors: true,
        followSymlinks: false,
        // It would hide names that end in `~`.
        atomic: false,
        persistent: false,
      })
        .on('all', (_, path) => this.observer.hint(relative(path)))
        // What changed during its first scan is not reported.
        .on('ready', () => this.observer.started())
        .on('error', () => this.#fail())
    );
  }

  #fail(): undefined {
    this.givesHints = false;
    this.observer.lost();
  }
}
