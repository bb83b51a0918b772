import type { Folder } from '../../system/descriptor.ts';
import { inotifyQueue, type Disks } from '../../system/inotify-queue.ts';
import type { ChangeSource, FolderListener, Observer } from './source.ts';

/** Linux: one `fs.watch` for each folder. */
export class InotifySource implements ChangeSource {
  readonly name = 'inotify';
  readonly givesHints = false;
  readonly #onLoss = (): void => this.observer.lost();

  constructor(
    private readonly observer: Observer,
    private readonly disks: Disks,
  ) {
    inotifyQueue().onLoss.add(this.#onLoss);
  }

  watch(folder: Folder, listener: FolderListener): (() => void) | undefined {
    if (!this.disks.isLocal(folder)) return undefined;
    return inotifyQueue().watch(
      // Events of the folder itself carry the last name of this path, which no entry can have.
      folder.at('.'),
      (event, name) => listener(name && name !== '.' ? name : undefined, event === 'change'),
      this.observer.warn,
    );
  }

  drain(): Promise<void> {
    return inotifyQueue().drain();
  }

  keepLive(): void {}

  widen(): void {}

  close(): void {
    inotifyQueue().onLoss.delete(this.#onLoss);
  }
}
