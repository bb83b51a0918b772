import path from 'node:path';
import { systemCode } from '../base/errors.ts';
import type { Warn } from '../base/runtime.ts';
import { pacer } from '../base/scheduling.ts';
import { remove, rename } from '../system/files.ts';
import { removeEmptyFolders, renameEntry } from '../system/mutations.ts';
import { isAlive, nobody } from '../system/owner.ts';
import { lstatOrNone } from '../system/real-path.ts';
import type { ActiveRecord, Journal } from './journal.ts';
import { readRecord, type JournalRecord } from './record.ts';
import { reachable, removeLeftovers, rollBackStep, stepPathsOf } from './steps.ts';

export function archive(journal: Journal, id: string): void {
  rename(journal.activeFile(id), journal.historyFile(id));
}

/**
 * Ends one of our own records, wherever it stopped: a change that is done is tidied and kept, any other rolled back.
 * If that fails too, the record is left for whoever next meets its lock. Says where anything is that could not go back.
 */
export async function settle(journal: Journal, record: JournalRecord): Promise<string | undefined> {
  try {
    const { isWorthKeeping, kept } = await putInOrder(record, journal.runtime.warn);
    if (isWorthKeeping) archive(journal, record.id);
    else remove(journal.activeFile(record.id));
    return kept.length > 0
      ? `Another program has written there since, so the old content is in: ${kept.join(', ')}`
      : undefined;
  } catch (error) {
    rename(journal.activeFile(record.id), journal.activeFile(record.id, nobody));
    throw error;
  }
}

async function putInOrder(record: JournalRecord, warn: Warn): Promise<{ isWorthKeeping: boolean; kept: string[] }> {
  const { method, before, after, folders = [] } = record;
  if (method === 'external') return { isWorthKeeping: before !== undefined, kept: [] };
  const pace = pacer();
  const places = stepPathsOf(record);
  if (record.done === true || (method === 'rename' && after !== undefined && !reachable(places[0]!.waiting))) {
    await removeLeftovers(
      places.flatMap(({ staged, aside }) => [staged, aside]),
      pace,
      warn,
    );
    return { isWorthKeeping: true, kept: [] };
  }
  let isWorthKeeping = false;
  for (const [index, each] of before && after ? [...places.entries()].toReversed() : []) {
    if (!reachable(each.kept) && (await rollBackStep(each, before![index]!, after![index]!, pace))) continue;
    isWorthKeeping = true;
    if (reachable(each.aside)) await renameEntry(each.aside, each.kept);
  }
  await removeLeftovers(
    places.map(({ staged }) => staged),
    pace,
    warn,
  );
  removeEmptyFolders(folders);
  return { isWorthKeeping, kept: places.map(({ kept }) => kept).filter(reachable) };
}

/** Recovers a record if its owner is dead. Gives whether it is out of the way. */
export async function recoverIfOrphaned(
  journal: Journal,
  { file, id, owner }: ActiveRecord,
  { waitForDrive = false } = {},
): Promise<boolean> {
  const stats = lstatOrNone(file);
  if (!stats) return true;
  if (isAlive(owner, stats.mtimeMs)) return false;
  let record: JournalRecord | undefined;
  try {
    record = readRecord(file);
    if (waitForDrive && record?.after && record.steps?.every((step) => !lstatOrNone(path.dirname(step.path))))
      return false;
    // Of the processes that try this, one succeeds. The record stays a lock meanwhile.
    rename(file, journal.activeFile(id));
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return true;
    throw error;
  }
  if (!record) remove(journal.activeFile(id));
  const left = record && (await settle(journal, record));
  if (left) journal.runtime.warn(`An interrupted change (${record!.summary}) was not rolled back whole. ${left}`);
  return true;
}
