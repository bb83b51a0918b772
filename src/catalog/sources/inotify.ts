import type { Folder } from '../../system/descriptor.ts';
import { inotifyQueue, reportsChanges } from '../../system/inotify-queue.ts';
import type { ChangeSource, FolderListener, Observer } from './source.ts';

/** Linux: one `fs.watch` for each folder. */
export class InotifySource implements ChangeSource {
  readonly name = 'inotify';
  readonly givesHints = false;
  readonly #reportsChanges = new Map<number, boolean>();
  readonly #onLoss = (): void => this.observer.lost();

  constructor(private readonly observer: Observer) {
    inotifyQueue().onLoss.add(this.#onLoss);
  }

  watch(folder: Folder, device: number, listener: FolderListener): (() => void) | undefined {
    // Events of the folder itself carry the last name of this path, which no entry can have.
    const itself = folder.at('.');
    if (!this.#reportsChanges.has(device)) this.#reportsChanges.set(device, reportsChanges(itself));
    if (!this.#reportsChanges.get(device)) return undefined;
    return inotifyQueue().watch(
      itself,
      (event, name) => listener(name && name !== '.' ? name : undefined, event === 'change'),
      this.observer.warn,
    );
  }

  drain(): Promise<void> {
    return inotifyQueue().drain();
  }

  keepLive(): void {}

  close(): void {
    inotifyQueue().onLoss.delete(this.#onLoss);
  }
}
