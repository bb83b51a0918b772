// Takes commands back in memory.
import { ScopeError } from '../../../base/errors.ts';
import { comparePaths } from '../../../base/relative-paths.ts';
import { encodeName } from '../../../repo/index-format.ts';
import {
  difference,
  differingKeys,
  differingPaths,
  entriesAt,
  noSnapshot,
  pick,
  rawPath,
  type Delta,
  type Snapshot,
} from '../../../repo/snapshot.ts';
import { within } from '../cut-short.ts';
import type { FirstAttachment, StartedAttachment, Recorded } from './attachment.ts';

function fromFirstVersion({ paths, entries, after }: FirstAttachment, now: Snapshot): Delta {
  const tagged = (lines: string[]): string[] => lines.map((line) => `H ${encodeName(line)}`);
  const [old, left] = [tagged(entries), after ? tagged(after) : entriesAt(now.entries, new Set(paths.map(encodeName)))];
  const changed = differingPaths(old, left);
  const side = (all: string[]): Snapshot => ({ ...noSnapshot(), entries: entriesAt(all, changed) });
  return { before: side(old), after: side(left) };
}

/** All that differs within the command's reach is taken for its work. */
function fromStart({ reach, start }: StartedAttachment, now: Snapshot): Delta {
  const branchOf = ({ head }: Snapshot): string => (head.startsWith('ref: ') ? head : '');
  if (!reach.switches && branchOf(start) !== branchOf(now)) throw changedSince('HEAD');
  return difference(start, within(reach, now));
}

export function deltaOf(recorded: Recorded, now: Snapshot): Delta {
  if (recorded.version === 2) return recorded.delta;
  return recorded.version === 1 ? fromFirstVersion(recorded, now) : fromStart(recorded, now);
}

export function pathsIn({ before, after }: Delta): string[] {
  return [...before.entries, ...after.entries].map(rawPath);
}

/** Of a whole snapshot, what a command changed. */
export function partOf(whole: Snapshot, delta: Delta, isExtra: (file: string) => boolean): Snapshot {
  const { before, after } = delta;
  const files = [...Object.keys({ ...before.files, ...after.files }), ...Object.keys(whole.files).filter(isExtra)];
  return {
    head: after.head && whole.head,
    headId: whole.headId,
    operations: whole.operations,
    refs: pick(whole.refs, differingKeys(before.refs, after.refs)),
    stash: before.stash.length + after.stash.length > 0 ? whole.stash : [],
    files: pick(whole.files, files),
    entries: entriesAt(whole.entries, new Set(pathsIn(delta))),
  };
}

export function movesHead({ before, after }: Delta): boolean {
  return before.head !== after.head || before.headId !== after.headId;
}

/** Without the entries that a command added, and with those that it dropped, each below all that are newer. */
function rewoundStash(now: readonly string[], { before, after }: Delta): string[] {
  if (now.join('\0') === after.stash.join('\0') && before.stash.length + now.length > 0) return before.stash;
  const list = now.filter((entry) => before.stash.includes(entry) || !after.stash.includes(entry));
  for (const [at, entry] of before.stash.entries()) {
    if (after.stash.includes(entry) || list.includes(entry)) continue;
    const older = list.findIndex((each) => before.stash.includes(each, at));
    list.splice(older === -1 ? list.length : older, 0, entry);
  }
  return list;
}

/** A whole snapshot, with the `present` part of it as it was before a command. */
export function rewound(whole: Snapshot, present: Snapshot, delta: Delta): Snapshot {
  const { before, after } = delta;
  const replaced = (part: 'refs' | 'files'): Record<string, string> => ({
    ...pick(
      whole[part],
      Object.keys(whole[part]).filter((key) => present[part][key] === undefined),
    ),
    ...before[part],
  });
  const stash = rewoundStash(whole.stash, delta);
  const refs = replaced('refs');
  if (stash[0]) refs['refs/stash'] = stash[0].split(' ')[0]!;
  else if (whole.stash.length > 0) delete refs['refs/stash'];
  const leaving = new Set(present.entries);
  const { head, headId } = movesHead(delta) ? before : whole;
  const others = whole.operations?.filter((sign) => !after.operations?.includes(sign)) ?? [];
  return {
    head,
    headId,
    operations: [...others, ...(before.operations ?? [])],
    refs,
    stash,
    files: replaced('files'),
    entries: [...whole.entries.filter((entry) => !leaving.has(entry)), ...before.entries].toSorted((a, b) =>
      comparePaths(rawPath(a), rawPath(b)),
    ),
  };
}

export const isConfig = (file: string): boolean => /config(\.worktree)?$/.test(file);

export function changedSince(subject: string, verb = 'has changed', step = 'take this one back with git'): ScopeError {
  return new ScopeError(
    'conflict',
    `${subject} ${verb} since, so nothing was done. If that was a later command of yours, undo it first. Otherwise ${step}.`,
  );
}
