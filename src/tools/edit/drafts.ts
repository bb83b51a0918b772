// Follows a call's edits through creations, renames and deletions, to what each of its paths will hold.
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { ancestorsOf } from '../../base/nested-paths.ts';
import { requireVersion } from '../../content/version.ts';
import type { Readable, Writable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import type { LiveEntry } from '../../journal/entry.ts';
import type { Transaction } from '../../journal/transaction.ts';
import type { FilePatch } from './patch/file-patch.ts';
import type { Replacement } from './replacement.ts';
import { requireRewritable, versionOfEntry } from './rewrite.ts';

export interface LabelledEdit {
  /** How an error names it, such as `edits[2]`. */
  label: string;
  replacement: Replacement;
}

/** One thing that is done to one file. Only a patch does more than `edit`. */
export interface FileEdit extends Partial<Pick<FilePatch, 'creates' | 'deletes' | 'executable' | 'part'>> {
  target: Writable;
  edit?: LabelledEdit;
  expectedVersion?: string;
  movedFrom?: Writable;
  copiedFrom?: Readable;
}

/** A file to be: the one that it starts as, and the edits of that. */
export interface Draft {
  origin?: { target: Readable; entry: LiveEntry };
  edits: (LabelledEdit & { part?: number })[];
  executable?: boolean;
}

/** One path. Two names of one file, such as a link and its target, share one. */
export interface Slot {
  target: Writable;
  old?: LiveEntry;
  /** Whether a folder is there, from which the patch removes files. */
  isFolder?: boolean;
  /** None, if nothing will be there. */
  draft?: Draft;
  /** Files that were deleted here, whose edits must leave nothing. */
  emptied: Draft[];
  notes: string[];
}

export async function draftFiles(guard: Guard, transaction: Transaction, edits: readonly FileEdit[]): Promise<Slot[]> {
  const slots = new Map<string, Slot>();
  const removed = new Map(
    edits
      .flatMap(({ target, deletes, movedFrom }) => movedFrom ?? (deletes ? target : []))
      .map((each) => [each.real, each]),
  );
  const holders = new Set([...removed.keys()].flatMap(ancestorsOf));
  const isBelowFile = ({ real }: Writable): boolean =>
    removed.size > 0 && ancestorsOf(real).some((folder) => removed.get(folder)?.stat()?.isFile());
  const slotOf = (target: Writable): Slot => {
    if (slots.has(target.real)) return slots.get(target.real)!;
    const found = isBelowFile(target) ? undefined : transaction.scanTop(target);
    const isFolder = found?.type === 'directory' && holders.has(target.real);
    const old = isFolder ? undefined : found;
    const notes = old ? requireRewritable(guard.show(target.path), old) : [];
    const slot = {
      target,
      old,
      isFolder,
      draft: old && { origin: { target, entry: old }, edits: [] },
      emptied: [],
      notes,
    };
    slots.set(target.real, slot);
    return slot;
  };
  const draftAt = (target: Writable): Draft => {
    const { draft } = slotOf(target);
    if (draft) return draft;
    throw guard.notFound(target);
  };
  const copyOf = async (target: Readable, part = 0): Promise<Draft> => {
    const draft = slots.get(target.real)?.draft;
    if (draft) return { origin: draft.origin, edits: draft.edits.filter((each) => each.part! < part) };
    const [entry] = await transaction.scan(target, ({ type }) => {
      if (type !== 'file') throw invalidRequest(`${guard.show(target.path)} is not a file. Use copy for it.`);
    });
    if (!entry) throw guard.notFound(target);
    return { origin: { target, entry }, edits: [] };
  };
  // One diff may swap two names, so a file can be in the way of a rename until its own turn comes.
  const keyOf = (target: Writable, part: number | undefined): string => `${part} ${target.real}`;
  const leaving = new Set(edits.flatMap(({ movedFrom, part }) => (movedFrom ? keyOf(movedFrom, part) : [])));
  const displaced = new Map<string, Draft>();
  const take = (source: Writable, part: number | undefined): Draft => {
    leaving.delete(keyOf(source, part));
    const draft = displaced.get(keyOf(source, part)) ?? draftAt(source);
    if (!displaced.delete(keyOf(source, part))) slotOf(source).draft = undefined;
    return draft;
  };

  const checkedVersions = new Set<string>();
  for (const { target, edit, expectedVersion, creates, deletes, movedFrom, copiedFrom, executable, part } of edits) {
    const slot = slotOf(target);
    const isNew = creates === 'always' || (creates && !slot.draft);
    const incoming = movedFrom ? take(movedFrom, part) : copiedFrom ? await copyOf(copiedFrom, part) : undefined;
    if (incoming || isNew) {
      if (slot.draft && !leaving.has(keyOf(target, part))) throw alreadyThere(guard.show(target.path));
      if (slot.draft) displaced.set(keyOf(target, part), slot.draft);
      slot.draft = incoming ?? { edits: [] };
    }
    const draft = draftAt(target);
    if (expectedVersion !== undefined && !checkedVersions.has(expectedVersion + target.real)) {
      requireVersion(guard.show(target.path), expectedVersion, () => slot.old && versionOfEntry(target, slot.old));
      checkedVersions.add(expectedVersion + target.real);
    }
    if (edit) draft.edits.push({ ...edit, part });
    draft.executable = executable ?? draft.executable;
    if (deletes === 'if empty' || (deletes && draft.edits.length > 0)) slot.emptied.push(draft);
    if (deletes) slot.draft = undefined;
    await transaction.pace();
  }
  return [...slots.values()];
}

function alreadyThere(shown: string): ScopeError {
  return new ScopeError(
    'already_exists',
    `The patch creates ${shown}, which already exists. Read it, and patch what is there.`,
  );
}
