import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import { unlessFailing } from '../base/errors.ts';
import { MINUTE } from '../base/limits.ts';
import type { Runtime } from '../base/runtime.ts';
import { readNames, setTimes } from '../system/files.ts';
import { heartbeatMs, openBeacon, thisProcess } from '../system/owner.ts';
import { hasProc } from '../system/platform.ts';
import { ensureStateFolder } from '../system/state-folder.ts';

export interface ActiveRecord {
  file: string;
  id: string;
  owner: string;
}

/** Where the records of one state folder are. */
export class Journal {
  /** Records of changes under way, named `ID.OWNER`. Each is also the lock on its paths. */
  readonly activeFolder: string;
  /** Records of finished changes, named `ID`. */
  readonly historyFolder: string;
  /** Large folders that were deleted, as they were. */
  readonly trashFolder: string;
  /** A socket for each process that has made a change, named `OWNER`. */
  readonly ownersFolder: string;
  /** The ids of dead processes' records that this one is putting in order. */
  readonly recovering = new Set<string>();
  readonly sinceLastPrune = { changes: 0, bytes: 0 };
  /** Once the process is ending, changes stop at their next pause, and roll back. */
  isClosing = false;
  readonly #underWay = new Set<Promise<unknown>>();
  #lastTick = 0;
  #closeBeacon: (() => void) | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(readonly runtime: Runtime) {
    this.activeFolder = path.join(runtime.stateFolder, 'journal', 'active');
    this.historyFolder = path.join(runtime.stateFolder, 'journal', 'history');
    this.trashFolder = path.join(runtime.stateFolder, 'journal', 'trash');
    this.ownersFolder = path.join(runtime.stateFolder, 'owners');
  }

  /** Before a record becomes ours: lets other containers and machines tell that this process lives. */
  showAlive(): void {
    if (hasProc)
      this.#closeBeacon ??= unlessFailing(() => openBeacon(ensureStateFolder(this.runtime.stateFolder, 'owners')));
    this.#heartbeat ??= setTimeout(() => {
      this.#heartbeat = undefined;
      const ours = unlessFailing(() => this.activeRecords())?.filter(({ owner }) => owner === thisProcess()) ?? [];
      for (const { file } of ours) unlessFailing(() => setTimes(file, new Date(), new Date()));
      if (ours.length > 0) this.showAlive();
    }, heartbeatMs).unref();
  }

  /** `close` waits for it. */
  track<Result>(change: Promise<Result>): Promise<Result> {
    this.#underWay.add(change);
    return change.finally(() => this.#underWay.delete(change));
  }

  /** Ends once each change under way is finished or rolled back. */
  async close(): Promise<void> {
    this.isClosing = true;
    await Promise.allSettled(this.#underWay);
    clearTimeout(this.#heartbeat);
    this.#closeBeacon?.();
    this.#closeBeacon = () => {};
  }

  /** Ids sort by time, and end in 64 random bits. */
  newId(): string {
    const now = Date.now() * 36;
    // A clock that was far ahead, and has been put right, does not date later changes.
    this.#lastTick = this.#lastTick - now > MINUTE * 36 ? now : Math.max(this.#lastTick + 1, now);
    return this.#lastTick.toString(36).padStart(10, '0') + randomToken();
  }

  activeFile(id: string, owner = thisProcess()): string {
    return path.join(this.activeFolder, `${id}.${owner}`);
  }

  historyFile(id: string): string {
    return path.join(this.historyFolder, id);
  }

  /** The changes under way in any process, and those that a dead one has left. */
  activeRecords(): ActiveRecord[] {
    return readNames(this.activeFolder).flatMap((name) => {
      const [id, owner] = name.split('.');
      return id && owner ? [{ file: path.join(this.activeFolder, name), id, owner }] : [];
    });
  }
}

export function timeOfId(id: string): number {
  return Math.floor(Number.parseInt(id.slice(0, 10), 36) / 36);
}
