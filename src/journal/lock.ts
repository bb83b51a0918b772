import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ScopeError, systemCode, toScopeError, unlessFailing } from '../base/errors.ts';
import { limits, SECOND } from '../base/limits.ts';
import { andMore } from '../base/text.ts';
import type { Guard } from '../guard/guard.ts';
import { foldForDenial } from '../policy/names.ts';
import { exists, remove } from '../system/files.ts';
import { nobody } from '../system/owner.ts';
import { ensureStateFolder } from '../system/state-folder.ts';
import { RolledBackFirst } from './entry.ts';
import { headingOf, pathsOf } from './history.ts';
import type { ActiveRecord, Journal } from './journal.ts';
import { journalFormat, readRecord, RecordWriter, type Claim, type JournalRecord } from './record.ts';
import { recoverIfOrphaned } from './recovery.ts';

export interface Author {
  identity: string;
  clientName: string;
  host?: string;
}

export interface Claimant {
  journal: Journal;
  guard: Guard;
  author: Author;
  tool: string;
  signal?: AbortSignal;
}

/**
 * Locks real paths, and all below them, against every scopefs process that shares the state folder.
 *
 * A claim is written first and the others are read after, so of two that overlap at least one sees the other.
 * The older keeps its claim while it waits, and the younger withdraws until the older is gone: nobody starves.
 * Throws `RolledBackFirst` if a dead process's change was in the way: the caller has planned on what that had written.
 */
export async function lockPaths(
  { journal, guard, author, tool, signal }: Claimant,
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
  const owners = new Map<string, string>();
  const orphans = new Map<string, JournalRecord>();
  const onOrphaned = (record: JournalRecord): void => void orphans.set(record.id, record);
  try {
    for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 1.2, 50)) {
      const rivals = journal.activeRecords().filter((other) => other.id !== claim.id && overlaps(other, locks));
      if (rivals.length === 0 && writer) {
        const rolledBack = [...orphans.values()].filter((record) => wasRolledBack(journal, record));
        if (rolledBack.length > 0) throw rolledBackFirst(guard, rolledBack);
        return writer;
      }
      for (const { id, owner, file } of rivals) {
        // Another call, or another process, may be the one that recovers it.
        const isTakenOver = journal.recovering.has(id) || (owners.get(id) ?? owner) !== owner;
        const record = isTakenOver && !orphans.has(id) && unlessFailing(() => readRecord(file));
        if (record) onOrphaned(record);
        owners.set(id, owner);
      }
      const yields = rivals.some((rival) => rival.id < claim.id);
      if (yields) withdraw();
      else writer ??= writeClaim(journal, claim);
      const gone = await Promise.all(rivals.map((rival) => recoverIfOrphaned(journal, rival, { onOrphaned })));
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

function rolledBackFirst(guard: Guard, records: readonly JournalRecord[]): RolledBackFirst {
  const paths = new Set(records.flatMap(({ steps = [] }) => pathsOf({ steps })));
  const [first, ...rest] = [...paths].filter((real) => guard.policy.visibilityOf(real) === 'open');
  const what = first ? ` (${records[0]!.tool} of ${guard.show(first)}${andMore(rest.length)})` : '';
  return new RolledBackFirst(
    'conflict',
    `An interrupted change${what} was half made, and has just been rolled back. This call was not carried out. What you read of those paths may be out of date: look again, then repeat the call if it is still right.`,
  );
}

/** Of a record that has been settled. Until it has `after`, nothing is in place. */
function wasRolledBack(journal: Journal, { id, method, after, done }: JournalRecord): boolean {
  if (method === 'external' || !after || done) return false;
  const kept = headingOf(journal.historyFile(id));
  return !kept || kept.failed === true;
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
