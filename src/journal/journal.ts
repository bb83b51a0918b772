import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import type { Runtime } from '../base/runtime.ts';
import { readNames } from '../system/files.ts';
import { thisProcess } from '../system/owner.ts';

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
  readonly sinceLastPrune = { changes: 0, bytes: 0 };
  #lastTick = 0;

  constructor(readonly runtime: Runtime) {
    this.activeFolder = path.join(runtime.stateFolder, 'journal', 'active');
    this.historyFolder = path.join(runtime.stateFolder, 'journal', 'history');
  }

  /** Ids sort by time, and end in 64 random bits. */
  newId(): string {
    this.#lastTick = Math.max(this.#lastTick + 1, Date.now() * 36);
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
