import type { FSWatcher } from 'chokidar';
import { normalize } from 'node:path';
import { limits } from '../../base/limits.ts';
import { below, isWithin, withSlashes } from '../../base/paths.ts';
import type { ChangeSource, Observer } from './source.ts';

/**
 * macOS, Windows and `--poll`. Nothing proves that chokidar has reported all, so it vouches for no folder, and it
 * runs only while a client waits for changes.
 */
export class ChokidarSource implements ChangeSource {
  readonly name: string;
  givesHints = true;
  #watcher: Promise<FSWatcher | undefined> = Promise.resolve(undefined);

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

  keepLive(isLive: boolean): void {
    this.#watcher = this.#watcher
      .then(async (running) => {
        await running?.close();
        return isLive ? this.#start() : undefined;
      })
      .catch(() => this.#fail());
  }

  async close(): Promise<void> {
    this.keepLive(false);
    await this.#watcher;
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
        .on('ready', () => this.observer.lost())
        .on('error', () => this.#fail())
    );
  }

  #fail(): undefined {
    this.givesHints = false;
    this.observer.lost();
  }
}
