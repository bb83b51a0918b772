import { readdirSync } from 'node:fs';
import path from 'node:path';
import { toScopeError } from '../base/errors.ts';
import { warn } from '../base/log.ts';
import { activeFolder } from './record.ts';

export interface ActiveRecord {
  file: string;
  id: string;
  owner: string;
}

/** The changes under way in any process, and those that a dead one has left. */
export function activeRecords(): ActiveRecord[] {
  const folder = activeFolder();
  return readdirSync(folder).flatMap((name) => {
    const [id, owner] = name.split('.');
    return id && owner ? [{ file: path.join(folder, name), id, owner }] : [];
  });
}

/** Puts in order what a crash has left. Most starts find nothing, and load nothing. */
export async function recoverAtStart(): Promise<void> {
  let records: ActiveRecord[];
  try {
    records = activeRecords();
  } catch {
    // There is no journal yet, or no state folder, which reading does without.
    return;
  }
  for (const record of records) {
    const { recoverIfOrphaned } = await import('./recovery.ts');
    await recoverIfOrphaned(record, { waitForDrive: true }).catch((error: unknown) =>
      warn(`An interrupted change could not be put in order: ${toScopeError(error).message}`),
    );
  }
}
