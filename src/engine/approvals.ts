import path from 'node:path';
import { randomToken } from '../base/digest.ts';
import { unlessFailing, unlessMissing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { namesInFolder, remove, rename, replaceFile, setTimes, statOrNone, textIn } from '../system/files.ts';
import { ensureStateFolder } from '../system/state-folder.ts';

/** A question that waits for the user outside the host. */
export interface ApprovalRequest {
  identity: string;
  client: string;
  host?: string;
  tool: string;
  /** The digest of the identity, the tool and the arguments. */
  call: string;
  /** The earlier questions of the same call, to which the user has agreed. */
  agreed: string[];
  question: string;
  howToAllow: string;
}

export interface Approval extends ApprovalRequest {
  id: string;
  state: 'open' | 'approved' | 'denied';
  /** When it was asked, or answered. */
  timeMs: number;
}

const format = 1;

/** The approvals of one state folder. Each is a file `ID.STATE`, so that of two processes only one can rename it. */
export class Approvals {
  readonly folder: string;

  constructor(private readonly stateFolder: string) {
    this.folder = path.join(stateFolder, 'approvals');
  }

  /** Oldest first. Those that have expired are removed. */
  list(): Approval[] {
    return namesInFolder(this.folder)
      .flatMap((name) => this.#read(name) ?? [])
      .toSorted((a, b) => a.timeMs - b.timeMs);
  }

  /** A client that asks too much loses its own oldest questions, and nobody else's. */
  open(request: ApprovalRequest): Approval {
    const own = this.list().filter(({ identity, state }) => identity === request.identity && state === 'open');
    for (const old of own.toReversed().slice(limits.openApprovals - 1)) remove(this.#fileOf(old));
    const approval: Approval = { ...request, id: randomToken(), state: 'open', timeMs: Date.now() };
    ensureStateFolder(this.stateFolder, 'approvals');
    replaceFile(this.#fileOf(approval), JSON.stringify({ format, ...request }));
    return approval;
  }

  /** Gives whether it was still there. An answer has the whole time to be used. */
  answer(approval: Approval, state: 'approved' | 'denied'): boolean {
    const [file, now] = [this.#fileOf(approval), new Date()];
    unlessMissing(() => setTimes(file, now, now));
    return moved(file, this.#fileOf({ ...approval, state }));
  }

  /** Uses an answer up. Gives whether this caller was the one to get it. */
  take(approval: Approval): boolean {
    const taken = path.join(this.folder, `${randomToken()}.taken`);
    const isOurs = moved(this.#fileOf(approval), taken);
    remove(taken);
    return isOurs;
  }

  #fileOf({ id, state }: Approval): string {
    return path.join(this.folder, `${id}.${state}`);
  }

  #read(name: string): Approval | undefined {
    const file = path.join(this.folder, name);
    const timeMs = statOrNone(file)?.mtimeMs;
    if (timeMs === undefined) return undefined;
    // Either way round, so that setting the clock back keeps nothing alive.
    if (Math.abs(Date.now() - timeMs) > limits.confirmationMs) {
      unlessFailing(() => remove(file));
      return undefined;
    }
    const [, id, state] = /^(\w+)\.(open|approved|denied)$/.exec(name) ?? [];
    const stored = parseJsonIfValid(textIn(file) ?? '') as (ApprovalRequest & { format: number }) | undefined;
    return id && stored?.format === format ? { ...stored, id, state: state as Approval['state'], timeMs } : undefined;
  }
}

function moved(from: string, to: string): boolean {
  return unlessMissing(() => (rename(from, to), true)) ?? false;
}
