import { statfsSync, watch, type FSWatcher, type WatchListener } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { systemCode } from '../base/errors.ts';
import { lazy } from '../base/lazy.ts';
import { limitFromEnvironment, limits } from '../base/limits.ts';
import type { Warn } from '../base/runtime.ts';
import type { Folder } from './descriptor.ts';
import { textIn } from './files.ts';

/** Each close queues an event of its own, which nobody gets to count. */
const closesPerTurn = 256;
/** Too short for the folders of one batch of closes to fill the queue. */
const longestCloseMs = 100;

function kernelLimit(name: string, usual: number): number {
  return Number(textIn(`/proc/sys/fs/inotify/${name}`)) || usual;
}

/**
 * The one inotify queue that all watchers of a process share. Node does not report its overflow. But libuv empties
 * the queue whenever it reads it, so an overflow shows as a queue's worth of events in one turn of the event loop.
 */
class InotifyQueue {
  readonly onLoss = new Set<() => void>();
  /** Half the queue, which leaves a margin for events that are not counted here. */
  readonly #suspectEvents = kernelLimit('max_queued_events', 16_384) / 2;
  /** The user's editor needs watches too. */
  readonly #mostWatches =
    limitFromEnvironment('SCOPEFS_MAX_WATCHES') ?? Math.min(limits.watches, kernelLimit('max_user_watches', 8192) / 2);
  readonly #retired: FSWatcher[] = [];
  #watches = 0;
  #eventsThisTurn = 0;
  #isClosing = false;
  #hasWarned = false;

  /** Gives the way to stop, or nothing when watches have run out. */
  watch(path: string, listener: WatchListener<string>, warn: Warn): (() => void) | undefined {
    if (this.#watches >= this.#mostWatches) return this.#runOut(warn);
    let isLive = true;
    try {
      const watcher = watch(path, { persistent: false }, (event, name) => {
        this.#count();
        if (isLive) listener(event, name);
      }).on('error', () => this.#lose());
      this.#watches++;
      return () => {
        isLive = false;
        this.#watches--;
        this.#retired.push(watcher);
        if (!this.#isClosing) void this.#closeRetired();
      };
    } catch (error) {
      return ['ENOSPC', 'EMFILE'].includes(systemCode(error) ?? '') ? this.#runOut(warn) : undefined;
    }
  }

  /**
   * The kernel queues an event before the write returns, and the loop polls between any two of its turns.
   * The first turn may be the present one, whose poll came too early.
   */
  drain(): Promise<void> {
    return new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
  }

  #count(): void {
    if (this.#eventsThisTurn++ === 0) setImmediate(() => (this.#eventsThisTurn = 0));
    if (this.#eventsThisTurn === Math.ceil(this.#suspectEvents)) this.#lose();
  }

  #lose(): void {
    for (const listener of this.onLoss) listener();
  }

  /** The events of a closed watcher are dropped uncounted, so one is closed only just after the queue was emptied. */
  async #closeRetired(): Promise<void> {
    this.#isClosing = true;
    while (this.#retired.length > 0) {
      await nextTurn();
      const batch = this.#retired.splice(-closesPerTurn);
      const beforePoll = performance.now();
      await nextTurn();
      for (const watcher of batch) watcher.close();
      if (performance.now() - beforePoll > longestCloseMs) this.#lose();
    }
    this.#isClosing = false;
  }

  #runOut(warn: Warn): undefined {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    warn(
      `Out of watches after ${this.#watches} folders. Answers stay right, but the other folders are checked for each query, which is slower. Raise the limit with: sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=1024`,
    );
  }
}

export const inotifyQueue = lazy(() => new InotifyQueue());

/** File systems whose content can change without this kernel's knowledge, by their numbers in statfs(2). */
const unreported = new Set(
  Object.values({
    afs: 0x5346414f,
    ceph: 0x00c36400,
    cifs: 0xff534d42,
    coda: 0x73757245,
    fuseAndVirtiofs: 0x65735546,
    gfs2: 0x01161970,
    gpfs: 0x47504653,
    kafs: 0x6b414653,
    lustre: 0x0bd00bd0,
    nfs: 0x6969,
    ocfs2: 0x7461636f,
    plan9: 0x01021997,
    proc: 0x9fa0,
    smb: 0x517b,
    smb2: 0xfe534d42,
    sysfs: 0x62656572,
    vboxsf: 0x786f4256,
  }),
);

/** The file systems below one root. */
export class Disks {
  readonly #isLocal = new Map<number, boolean>();

  /** Whether this kernel sees each change in a folder. Only Linux numbers its file systems alike on every machine. */
  isLocal(folder: Folder): boolean {
    const { dev } = folder.stats;
    if (!this.#isLocal.has(dev))
      this.#isLocal.set(dev, process.platform !== 'linux' || !unreported.has(statfsSync(folder.at('.')).type >>> 0));
    return this.#isLocal.get(dev)!;
  }
}
