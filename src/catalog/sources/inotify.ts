import { statfsSync } from 'node:fs';
import { lazy } from '../../base/lazy.ts';
import type { Folder } from '../../system/descriptor.ts';
import { InotifyQueue } from '../../system/inotify-queue.ts';
import type { ChangeSource, FolderListener, Observer } from './source.ts';

const queue = lazy(() => new InotifyQueue());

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

/** Linux: one `fs.watch` for each folder. */
export class InotifySource implements ChangeSource {
  readonly name = 'inotify';
  readonly givesHints = false;
  readonly #reportsChanges = new Map<number, boolean>();
  readonly #onLoss = (): void => this.observer.lost();

  constructor(private readonly observer: Observer) {
    queue().onLoss.add(this.#onLoss);
  }

  watch(folder: Folder, device: number, listener: FolderListener): (() => void) | undefined {
    // Events of the folder itself carry the last name of this path, which no entry can have.
    const itself = folder.at('.');
    if (!this.#reportsChanges.has(device))
      this.#reportsChanges.set(device, !unreported.has(statfsSync(itself).type >>> 0));
    if (!this.#reportsChanges.get(device)) return undefined;
    return queue().watch(itself, (event, name) =>
      listener(name && name !== '.' ? name : undefined, event === 'change'),
    );
  }

  drain(): Promise<void> {
    return queue().drain();
  }

  keepLive(): void {}

  close(): void {
    queue().onLoss.delete(this.#onLoss);
  }
}
