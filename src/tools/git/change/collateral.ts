// What git changes in passing, where the client may not write. The record must not make undo ask for that right.
import { isProtection } from '../../../policy/policy.ts';
import { noSnapshot, pathOfEntry, type Delta, type Snapshot } from '../../../repo/snapshot.ts';
import type { Scope } from '../scope.ts';
import { writeRefusal } from './write-refusal.ts';

/** The paths of which only a flag has changed, and that the client may not write. `restaged` are the other changed ones. */
export function closedFlags(scope: Scope, { after }: Delta, restaged: readonly string[]): Set<string> {
  const others = new Set(restaged);
  const isClosed = (path: string): boolean => {
    const refusal = writeRefusal(scope, { path });
    return refusal !== undefined && !isProtection(refusal);
  };
  return new Set(after.entries.map(pathOfEntry).filter((path) => !others.has(path) && isClosed(path)));
}

/** Parts the entries of some paths from the rest of a delta. */
export function splitEntries(delta: Delta, paths: ReadonlySet<string>): { picked: Delta; rest: Delta } {
  const part = (isPicked: boolean): Delta => {
    const side = (whole: Snapshot): Snapshot => ({
      ...(isPicked ? noSnapshot() : whole),
      entries: whole.entries.filter((entry) => paths.has(pathOfEntry(entry)) === isPicked),
    });
    return { before: side(delta.before), after: side(delta.after) };
  };
  return { picked: part(true), rest: part(false) };
}
