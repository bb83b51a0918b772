import path from 'node:path';
import { nodeCrypto } from '../base/digest.ts';
import { invalidRequest, ScopeError, unlessFailing, unlessMissing } from '../base/errors.ts';
import { DAY, limits } from '../base/limits.ts';
import { childOf } from '../base/paths.ts';
import { abridge } from '../base/text.ts';
import { stagedPrefix } from '../policy/protection.ts';
import { FileHandle } from '../system/file-handle.ts';
import { readNames, remove } from '../system/files.ts';
import { chunksAt, type LiveEntry, type StoredEntry, type Tree } from './entry.ts';
import { timeOfId, type Journal } from './journal.ts';
import { readRecord, type Claim, type JournalRecord, type Plan } from './record.ts';

/** What a record says of its change, without the states and contents. */
export type ChangeHeading = Claim & Plan;

/** A finished change. `after` is missing if git was cut short. */
export type PastChange = JournalRecord & Plan & { file: string; before: readonly Tree<StoredEntry>[] };

export function headingOf(file: string): ChangeHeading | undefined {
  // One record that cannot be read must not hide the others.
  const record = unlessFailing(() => readRecord(file, 2));
  return record?.steps ? (record as ChangeHeading) : undefined;
}

/** Whether a step's path is one of scopefs's own: a place in the trash, or the name that an entry has during a swap. */
export function isOwnName(real: string): boolean {
  return real.startsWith(stagedPrefix, real.lastIndexOf(path.sep) + 1);
}

/** Every path of the user's that a change touched. */
export function pathsOf({ steps }: Pick<Plan, 'steps'>): string[] {
  return steps
    .flatMap((step) => (step.from === undefined ? [step.path] : [step.from, step.path]))
    .filter((real) => !isOwnName(real));
}

/** The ids of the changes that an undo took back. A record has them with spaces between. */
export function changesUndoneBy({ undoes }: Pick<Plan, 'undoes'>): string[] {
  return undoes?.split(' ') ?? [];
}

/** Of changes, newest first: those that stay taken back, each with the id of its undo. */
export function undoneAmong(
  changes: Iterable<Pick<ChangeHeading, 'id' | 'undoes'>>,
  undone = new Map<string, string>(),
): Map<string, string> {
  for (const change of changes)
    if (!undone.has(change.id)) for (const id of changesUndoneBy(change)) undone.set(id, change.id);
  return undone;
}

/** Of the finished changes of all clients, newest first. */
export function changeIds(journal: Journal, sinceMs = 0): string[] {
  const since = Math.max(sinceMs, Date.now() - limits.journalAgeMs);
  const ids = (unlessMissing(() => readNames(journal.historyFolder)) ?? []).filter((id) => timeOfId(id) >= since);
  return ids.toSorted().toReversed();
}

/** The finished changes of all clients, newest first. */
export function* listChanges(
  journal: Journal,
  sinceMs = 0,
  onUnreadable?: (id: string) => void,
): Generator<ChangeHeading> {
  for (const id of changeIds(journal, sinceMs)) {
    const heading = headingOf(journal.historyFile(id));
    if (heading) yield heading;
    else onUnreadable?.(id);
  }
}

/** The same, each with the undo that has taken it back, if one has and that stands. */
export function* listChangesWithUndos(journal: Journal): Generator<ChangeHeading & { undoneBy?: string }> {
  const undone = new Map<string, string>();
  for (const change of listChanges(journal))
    yield { ...change, undoneBy: undoneAmong([change], undone).get(change.id) };
}

/** The changes of any process that are under way, or began at or after a time. */
export function recentChanges(journal: Journal, sinceMs: number): ChangeHeading[] {
  // In this order, so that a change which ends meanwhile is not missed.
  return [...activeChanges(journal), ...listChanges(journal, sinceMs)];
}

/** The changes of any process that are under way. */
export function activeChanges(journal: Journal): ChangeHeading[] {
  return (unlessMissing(() => journal.activeRecords()) ?? []).flatMap(({ file }) => headingOf(file) ?? []);
}

export function isChangeId(text: string): boolean {
  return /^[\da-z]{26}$/.test(text);
}

/** For a change that was taken back at once, and never reported. */
export function forgetChange(journal: Journal, id: string): void {
  remove(journal.historyFile(id));
}

/** With an identity, another client's change reads the same as none. */
export function findChange(journal: Journal, id: string, identity?: string): PastChange {
  const isCurrent = isChangeId(id) && Date.now() - timeOfId(id) <= limits.journalAgeMs;
  const record = isCurrent ? unlessMissing(() => readRecord(journal.historyFile(id))) : undefined;
  if (record?.before && (identity === undefined || record.identity === identity))
    return { ...record, file: journal.historyFile(id) } as PastChange;
  throw invalidRequest(
    `There is no change "${abridge(id, 40)}"${identity === undefined ? '' : ' of this client'}; the journal keeps ${limits.journalAgeMs / DAY} days. Run undo with no id to list the recent ones.`,
  );
}

/** The whole files that a record holds from before its change, by their real paths. */
export function oldFilesOf(change: PastChange): Map<string, LiveEntry> {
  const files = new Map<string, LiveEntry>();
  for (const [index, { path: top, tailAt }] of change.steps.entries())
    for (const entry of tailAt || isOwnName(top) ? [] : withContent(change, change.before[index]!))
      if (entry.content && !files.has(childOf(top, entry.path))) files.set(childOf(top, entry.path), entry);
  return files;
}

/** A recorded tree, with the content that the record holds. */
export function withContent(change: Pick<PastChange, 'file' | 'contentStart'>, tree: Tree<StoredEntry>): Tree {
  return tree.map(({ stored, ...entry }) => {
    if (stored === undefined) return entry;
    const content = function* (): Iterable<Buffer> {
      const file = FileHandle.open(change.file, 'r');
      const hash = nodeCrypto().createHash('sha256');
      try {
        for (const chunk of chunksAt(file, change.contentStart + stored, entry.size)) {
          hash.update(chunk);
          yield chunk;
        }
      } finally {
        file.close();
      }
      if (hash.digest('hex') !== entry.hash)
        throw new ScopeError(
          'server_error',
          "The journal's copy of a file is damaged, so nothing was restored. Restore it from a backup.",
        );
    };
    return { ...entry, content };
  });
}
