import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ScopeError, systemCode, toScopeError } from '../base/errors.ts';
import { limits, SECOND } from '../base/limits.ts';
import { foldForDenial } from '../policy/names.ts';
import { exists, remove } from '../system/files.ts';
import { nobody } from '../system/owner.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import type { ActiveRecord, Journal } from './journal.ts';
import { journalFormat, readRecord, RecordWriter, type Claim } from './record.ts';
import { recoverIfOrphaned } from './recovery.ts';

export interface Author {
  identity: string;
  clientName: string;
  host?: string;
}

export interface Claimant {
  journal: Journal;
  author: Author;
  tool: string;
  signal?: AbortSignal;
}

/**
 * Locks real paths, and all below them, against every scopefs process that shares the state folder.
 *
 * A claim is written first and the others are read after, so of two that overlap at least one sees the other.
 * The older keeps its claim while it waits, and the younger withdraws until the older is gone: nobody starves.
 */
export async function lockPaths(
  { journal, author, tool, signal }: Claimant,
  locks: readonly string[],
): Promise<RecordWriter> {
  const claim: Claim = {
    format: journalFormat,
    // Before the id, by whose own time `--since` picks: the time that is shown must pick this change.
    time: new Date().toISOString(),
    id: journal.newId(),
    identity: author.identity,
    client: author.clientName,
    host: author.host,
    tool,
    locks,
  };
  const deadline = Date.now() + limits.lockWaitMs;
  let writer: RecordWriter | undefined = writeClaim(journal, claim);
  const withdraw = (): void => {
    writer?.close();
    writer = undefined;
    remove(journal.activeFile(claim.id));
  };
  try {
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 1.2, 50)) {
      const rivals = journal.activeRecords().filter((other) => other.id !== claim.id && overlaps(other, locks));
      if (rivals.length === 0 && writer) return writer;
      const yields = rivals.some((rival) => rival.id < claim.id);
      if (yields) withdraw();
      else writer ??= writeClaim(journal, claim);
      const gone = await Promise.all(rivals.map((rival) => recoverIfOrphaned(journal, rival)));
      // A record that cannot be put in order is back at once, as nobody's.
      if (gone.every(Boolean) && !rivals.some(({ id }) => exists(journal.activeFile(id, nobody)))) continue;
      if (journal.isClosing) throw serverEnding();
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

export function serverEnding(): ScopeError {
  return new ScopeError('server_error', 'The server is ending, so nothing was written. Retry once it runs again.');
}

function writeClaim(journal: Journal, claim: Claim): RecordWriter {
  for (const folder of [journal.historyFolder, journal.activeFolder])
    if (!exists(folder)) ensureStateFolder(journal.runtime.stateFolder, 'journal', path.basename(folder));
  journal.showAlive();
  try {
    return new RecordWriter(journal.activeFile(claim.id), claim);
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
