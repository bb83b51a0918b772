import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomToken } from '../base/digest.ts';
import { ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import { limits, SECOND } from '../base/limits.ts';
import { foldForDenial } from '../policy/names.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import { activeRecords, type ActiveRecord } from './active.ts';
import { activeFolder, historyFolder, journalFormat, readRecord, RecordWriter, type Claim } from './record.ts';
import { activeFile, recoverIfOrphaned } from './recovery.ts';

export interface Author {
  identity: string;
  clientName: string;
}

let lastTick = 0;

/** Ids sort by time, and end in 64 random bits. */
function newId(): string {
  lastTick = Math.max(lastTick + 1, Date.now() * 36);
  return lastTick.toString(36).padStart(10, '0') + randomToken();
}

export function timeOfId(id: string): number {
  return Math.floor(Number.parseInt(id.slice(0, 10), 36) / 36);
}

/**
 * Locks real paths, and all below them, against every scopefs process that shares the state folder.
 *
 * A claim is written first and the others are read after, so of two that overlap at least one sees the other.
 * The older keeps its claim while it waits, and the younger withdraws until the older is gone: nobody starves.
 */
export async function lockPaths(
  author: Author,
  tool: string,
  locks: readonly string[],
  signal?: AbortSignal,
): Promise<RecordWriter> {
  const claim: Claim = {
    format: journalFormat,
    id: newId(),
    time: new Date().toISOString(),
    identity: author.identity,
    client: author.clientName,
    tool,
    locks,
  };
  const deadline = Date.now() + limits.lockWaitMs;
  let writer: RecordWriter | undefined = writeClaim(claim);
  const withdraw = (): void => {
    writer?.close();
    writer = undefined;
    rmSync(activeFile(claim.id), { force: true });
  };
  try {
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 1.2, 50)) {
      const rivals = activeRecords().filter((other) => other.id !== claim.id && overlaps(other, locks));
      if (rivals.length === 0 && writer) return writer;
      const yields = rivals.some((rival) => rival.id < claim.id);
      if (yields) withdraw();
      else writer ??= writeClaim(claim);
      const gone = await Promise.all(rivals.map((rival) => recoverIfOrphaned(rival)));
      if (gone.every(Boolean)) continue;
      if (Date.now() > deadline)
        throw new ScopeError(
          'timeout',
          `Another change has held these paths for ${limits.lockWaitMs / SECOND} s, so nothing was written. Try again later.`,
        );
      await sleep(pauseMs, undefined, { signal });
    }
  } catch (error) {
    withdraw();
    throw error;
  }
}

function writeClaim(claim: Claim): RecordWriter {
  for (const folder of [historyFolder(), activeFolder()])
    if (!existsSync(folder)) ensureStateFolder('journal', path.basename(folder));
  try {
    return new RecordWriter(activeFile(claim.id), claim);
  } catch (error) {
    throw toScopeError(error, 'The undo journal');
  }
}

function overlaps({ file }: ActiveRecord, ours: readonly string[]): boolean {
  let theirs: readonly string[];
  try {
    // A claim that is not whole yet is safe to pass: its owner will see ours.
    theirs = readRecord(file, 1)?.locks ?? [];
  } catch (error) {
    // It has just ended, or passed to the process that recovers it. Counting it makes us look again.
    if (systemCode(error) === 'ENOENT') return true;
    throw error;
  }
  return coversAny(ours, theirs) || coversAny(theirs, ours);
}

function coversAny(folders: readonly string[], paths: readonly string[]): boolean {
  const covered = new Set(folders.map((each) => foldForDenial(each)));
  const isCovered = (folded: string): boolean =>
    covered.has(folded) || (folded !== path.dirname(folded) && isCovered(path.dirname(folded)));
  return paths.some((each) => isCovered(foldForDenial(each)));
}
