import { renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { systemCode } from '../../base/errors.ts';
import { pacer } from '../../base/pace.ts';
import { peek } from '../real-path.ts';
import { removeEmptyFolders } from '../tree/disk.ts';
import type { ActiveRecord } from './active.ts';
import { isAlive, nobody, thisProcess } from './owner.ts';
import { activeFolder, historyFolder, readRecord, type JournalRecord } from './record.ts';
import { placesOf, reachable, removeLeftovers, rollBackStep } from './steps.ts';

export function activeFile(id: string, owner = thisProcess()): string {
  return path.join(activeFolder(), `${id}.${owner}`);
}

export function archive(id: string): void {
  renameSync(activeFile(id), path.join(historyFolder(), id));
}

/**
 * Ends one of our own records, wherever it stopped: a change that is done is tidied and kept, any other rolled back.
 * If that fails too, the record is left for whoever next meets its lock.
 */
export async function settle(record: JournalRecord): Promise<void> {
  try {
    if (await putInOrder(record)) archive(record.id);
    else rmSync(activeFile(record.id));
  } catch (error) {
    renameSync(activeFile(record.id), activeFile(record.id, nobody));
    throw error;
  }
}

/** Gives whether the record is worth keeping. */
async function putInOrder(record: JournalRecord): Promise<boolean> {
  const { method, before, after, folders = [] } = record;
  if (method === 'external') return before !== undefined;
  const pace = pacer();
  const places = placesOf(record);
  const isDone = record.done === true || (method === 'rename' && after !== undefined && !reachable(places[0]!.waiting));
  let rolledBack = !isDone;
  if (!isDone && before && after) {
    for (const [index, each] of [...places.entries()].toReversed()) {
      // Where a later edit stands in the way, the record holds the only copy of the old content.
      if (!(await rollBackStep(each, before[index]!, after[index]!, pace))) rolledBack = false;
    }
  }
  for (const each of places) await removeLeftovers(each, pace);
  if (!isDone) removeEmptyFolders(folders);
  return !rolledBack;
}

/** Recovers a record if its owner is dead. Gives whether it is out of the way. */
export async function recoverIfOrphaned(
  { file, id, owner }: ActiveRecord,
  { waitForDrive = false } = {},
): Promise<boolean> {
  const stats = peek(file);
  if (!stats) return true;
  if (isAlive(owner, stats.mtimeMs)) return false;
  let record: JournalRecord | undefined;
  try {
    record = readRecord(file);
    if (waitForDrive && record?.after && record.steps?.every((step) => !peek(path.dirname(step.path)))) return false;
    // Of the processes that try this, one succeeds. The record stays a lock meanwhile.
    renameSync(file, activeFile(id));
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return true;
    throw error;
  }
  if (record) await settle(record);
  else rmSync(activeFile(id));
  return true;
}
