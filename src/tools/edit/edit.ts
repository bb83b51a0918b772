import { invalidRequest, ScopeError, toScopeError } from '../../base/errors.ts';
import { KiB, limits, MiB } from '../../base/limits.ts';
import type { Pace } from '../../base/scheduling.ts';
import { isWithinTick } from '../../base/stamp.ts';
import { andMore, formatBytes, plural } from '../../base/text.ts';
import { orAcrossDevices } from '../../journal/across-devices.ts';
import { bytesOf, type LiveEntry } from '../../journal/entry.ts';
import { Transaction, type PlannedChange, type Step } from '../../journal/transaction.ts';
import { requireChangeableArchive, requireMembersStayHidden } from '../archives.ts';
import type { Call } from '../tool.ts';
import { bufferOf, type EditedContent } from './apply-edits.ts';
import { draftFiles, type Draft, type FileEdit, type Slot } from './drafts.ts';
import { editContent, encodingAmongMany, type Editor } from './edit-content.ts';
import { splitKindChanges } from './kind-changes.ts';
import { tooLargeToEdit } from './replace.ts';
import { replacementFile, versionOfEntry } from './rewrite.ts';
import { evenlySpaced, mostInFull, type EditedFile } from './summary.ts';
import { refuseTextForBinary } from './write-bytes.ts';

export interface EditOptions {
  dryRun: boolean;
  encoding?: string;
  /** For the label of each edit by glob, what to say if it matches in no file. */
  globs?: ReadonlyMap<string, string>;
  /** Whether a change of many files needs the diffs of only a few, and no versions. */
  samples?: boolean;
}

export interface Edited {
  files: EditedFile[];
  /** Of all files, or of a sample. */
  diffs: string[];
  isSample: boolean;
  undo_id?: string;
  notes: string[];
}

interface PlannedFile extends Omit<EditedContent, 'bytes' | 'differs'> {
  slot: Slot;
  step: Step;
  changes: boolean;
}

/** Files that are read while the worker is still at earlier ones. */
const filesAhead = 96;
const mostKeptBytes = 256 * KiB;

/** Applies edits in order, to all their files or to none. */
export function editFiles(
  call: Call,
  editor: Editor,
  edits: readonly FileEdit[],
  options: EditOptions,
): Promise<Edited> {
  const named = edits.flatMap(({ target, movedFrom, copiedFrom }) => [target, movedFrom ?? copiedFrom ?? target]);
  const targets = [...new Map(named.map((each) => [each.real, each])).values()];

  const edit = async (transaction: Transaction, byCopy: boolean): Promise<Edited> => {
    const planner = new Planner(call, editor, transaction, options.encoding);
    const slots = await draftFiles(call.guard, transaction, edits);
    const maySample = options.samples === true && slots.length > mostInFull;
    const planned = (await planner.planAll(slots, maySample ? undefined : 2)).filter(isWorthTelling);
    requireMatches(planned, options.globs);
    const isSample = maySample && planned.length > mostInFull;
    const sample = (): Slot[] => evenlySpaced(planned, mostInFull).map(({ slot }) => slot);
    const shown = maySample ? await planner.planAll(sample(), isSample ? 0 : 2) : planned;

    const changing = planned.filter((file) => file.changes);
    const { trees, rest } = await splitKindChanges(call.guard, transaction, changing);
    const [changed, plain] = options.dryRun ? [[], []] : [changing, rest];
    const { steps, atOnce }: ReturnType<typeof withRenames> = byCopy
      ? { steps: plain.map((file) => file.step) }
      : withRenames(transaction, plain);
    const undo_id = await transaction.commit({
      summary: `edit ${changed[0]?.slot.target.path}${andMore(changed.length - 1)}`,
      steps: options.dryRun ? [] : [...steps, ...trees],
      atOnce,
    });
    const files = planned.map(({ slot: { target }, step, changes, counts }) => {
      const [now] = changes && !options.dryRun ? step.after : step.before;
      const version = now && !isSample ? versionOfEntry(target, now) : undefined;
      return { path: target.path, version, replacements: counts.reduce((sum, count) => sum + count, 0) };
    });
    const diffs = shown.map((file) => file.diff);
    return { files, diffs, isSample, undo_id, notes: [...notesOn(planned, changed), ...transaction.notes] };
  };
  return orAcrossDevices((byCopy) =>
    Transaction[options.dryRun ? 'unrecorded' : 'run'](call, targets, (transaction) => edit(transaction, byCopy)),
  );
}

/** A file that a patch renames stays the same file, if its new content and mode can be given in place first. */
function withRenames(transaction: Transaction, files: readonly PlannedFile[]): Pick<PlannedChange, 'steps' | 'atOnce'> {
  const leaving = new Map(
    files.filter(({ slot }) => slot.draft?.origin?.entry !== slot.old).map(({ slot }) => [slot.old, slot.target]),
  );
  const writes: Step[] = [];
  const moved = new Set<LiveEntry | undefined>();
  const steps = files.map(({ slot: { draft }, step }): Step => {
    const [source, [fresh]] = [draft?.origin?.entry, step.after];
    const from = source?.hardLinks === 1 && !moved.has(source) && leaving.get(source);
    if (!from || !fresh) return step;
    const isEdited = draft!.edits.length > 0;
    if (isEdited || fresh.mode !== source.mode) {
      if (!(isEdited ? transaction.canRewrite(from, source, fresh) : transaction.canChangeMode(source, fresh)))
        return step;
      writes.push({ target: from, before: [source], after: [fresh] });
    }
    moved.add(source);
    return { ...step, from, after: [{ ...fresh, inode: source.inode }] };
  });
  const rest = steps
    .map((step) => (moved.has(step.before[0]) ? { ...step, before: [] } : step))
    .filter(({ before, after }) => before.length + after.length > 0);
  const refills = steps.some(({ before, after }) => moved.has(before[0]) && after.length > 0);
  return {
    steps: [
      ...writes,
      ...rest.filter(({ after }) => after.length > 0),
      ...rest.filter(({ after }) => after.length === 0),
    ],
    atOnce: refills ? { byCopy: false } : undefined,
  };
}

function isWorthTelling({ slot: { draft }, counts, changes }: PlannedFile): boolean {
  return changes || counts.some(Boolean) || !draft?.edits.some(({ replacement }) => replacement.optional);
}

function requireMatches(planned: readonly PlannedFile[], globs: EditOptions['globs'] = new Map()): void {
  const unmatched = new Map(globs);
  for (const { slot, counts } of unmatched.size > 0 ? planned : [])
    for (const [index, { label }] of slot.draft!.edits.entries()) if (counts[index]! > 0) unmatched.delete(label);
  for (const [label, why] of unmatched) throw invalidRequest(`Nothing was changed. In ${label}: ${why}`);
}

function notesOn(planned: readonly PlannedFile[], changed: readonly PlannedFile[]): string[] {
  const notes = changed.flatMap(({ slot }) => slot.notes);
  const passedOver = planned.reduce((sum, file) => sum + file.passedOver, 0);
  return [
    ...notes.slice(0, 3),
    ...(notes.length > 3 ? [`So did ${plural(notes.length - 3, 'more file')}.`] : []),
    ...(passedOver > 0 ? [`Left alone: ${plural(passedOver, 'match', 'matches')} in outputs or marker lines.`] : []),
  ];
}

/** Works out the step and the diff of each path. */
class Planner {
  constructor(
    private readonly call: Call,
    private readonly editor: Editor,
    private readonly transaction: Transaction,
    private readonly encoding: string | undefined,
  ) {}

  /** With no `context`, there are no diffs. */
  async planAll(slots: readonly Slot[], context: number | undefined): Promise<PlannedFile[]> {
    const [planned, ahead]: [PlannedFile[], Promise<PlannedFile>[]] = [[], []];
    let bytes = 0;
    for (const [index, slot] of slots.entries()) {
      const plan = this.#plan(slot, context);
      // It is dropped unheard if an earlier file fails.
      plan.catch(() => {});
      ahead.push(plan);
      const isRemote = slot.draft?.edits.some(({ replacement }) => replacement.regex) && slot.old!.size <= MiB;
      while (ahead.length > (isRemote && index < slots.length - 1 ? filesAhead : 0)) {
        planned.push(await ahead.shift()!);
        bytes += planned.at(-1)!.step.after[0]?.size ?? 0;
      }
      if (bytes > limits.editedTotalBytes)
        throw new ScopeError(
          'limit_exceeded',
          `The files hold over ${formatBytes(limits.editedTotalBytes)}, so nothing was changed. Edit fewer at a time.`,
        );
      await this.transaction.pace();
    }
    return planned;
  }

  async #plan(slot: Slot, context: number | undefined): Promise<PlannedFile> {
    const { guard } = this.call;
    const { target, old, draft } = slot;
    const removed = { counts: [] as number[], passedOver: 0, diff: '' };
    for (const each of slot.emptied) {
      const { counts, diff } = await this.#edit(slot, each, context, true);
      removed.counts.push(...counts);
      removed.diff += diff;
    }
    const shown = guard.show(target.path);
    const before = old ? [old] : [];
    if (!draft) return { ...removed, slot, step: { target, before, after: [] }, changes: old !== undefined };

    const { bytes: edited, differs, counts, passedOver, diff } = await this.#edit(slot, draft, context, false);
    const [bytes, origin] = [bufferOf(edited), draft.origin?.entry];
    if (!origin) refuseTextForBinary(shown, target, { content: bytes.toString(), encoding: this.encoding }, undefined);
    const umask = origin ? this.call.umask : this.transaction.umaskAt(target);
    const file = replacementFile(origin, umask, () => inChunks(bytes), bytes.length);
    if (draft.executable !== undefined)
      file.mode = draft.executable ? file.mode | ((file.mode & 0o444) >> 2) : file.mode & ~0o111;
    const changesMode = origin !== undefined && file.mode !== origin.mode;
    const heading = [
      origin && origin !== old ? `${shown} comes from ${guard.show(draft.origin!.target.path)}\n` : '',
      changesMode ? `${shown} is ${draft.executable ? 'now' : 'no longer'} executable\n` : '',
    ].join('');
    const changes = differs || changesMode || !old || origin !== old;
    const step = { target, before, after: changes ? [file] : [] };
    return { slot, step, changes, counts, passedOver, diff: removed.diff + heading + diff };
  }

  async #edit(
    slot: Slot,
    { origin, edits }: Draft,
    context: number | undefined,
    deletes: boolean,
  ): Promise<EditedContent> {
    const shown = this.call.guard.show(slot.target.path);
    let label = shown;
    try {
      if (origin && origin.entry.size > limits.editedBytes) throw tooLargeToEdit();
      const bytes = origin ? await readWhole(origin.entry, this.transaction.pace) : Buffer.alloc(0);
      // The journal need not read it again, unless it is so new that its stamp could miss another write.
      if (origin && bytes.length <= mostKeptBytes && !isWithinTick(origin.entry.modifiedMs!))
        origin.entry.content = () => [bytes];
      if (origin && this.encoding !== undefined) await requireChangeableArchive(this.call, origin.target);
      else if (origin && origin.target !== slot.target)
        await requireMembersStayHidden(this.call, origin.target, slot.target, [origin.entry]);
      if (edits.length === 0 && !deletes) return { bytes, counts: [], passedOver: 0, diff: '', differs: false };
      const file = origin?.target ?? slot.target;
      const encoding = edits.some(({ replacement }) => replacement.optional)
        ? encodingAmongMany(file, bytes, this.encoding)
        : this.encoding;
      const outcome = await editContent(this.editor, file, {
        path: file.path,
        shown,
        bytes,
        encoding,
        edits,
        deletes,
        context,
      });
      if (!('failure' in outcome)) return outcome;
      if (outcome.label) label = `${shown}, ${outcome.label}`;
      throw new ScopeError(outcome.failure.code, outcome.failure.message, outcome.failure.details);
    } catch (thrown) {
      const { code, message, details } = toScopeError(thrown, 'It');
      const way = edits.some(({ replacement }) => replacement.optional) ? ' `exclude` leaves a file out.' : '';
      throw new ScopeError(code, `Nothing was changed. In ${label}: ${message}${way}`, {
        path: slot.target.path,
        ...details,
      });
    }
  }
}

async function readWhole(file: LiveEntry, pace: Pace): Promise<Buffer> {
  if (file.size <= MiB) return bytesOf(file);
  const bytes = Buffer.alloc(file.size);
  let filled = 0;
  for (const chunk of file.content!()) {
    filled += chunk.copy(bytes, filled);
    await pace();
  }
  return bytes;
}

/** Other calls get their turn between chunks. */
function* inChunks(bytes: Buffer): Iterable<Buffer> {
  for (let start = 0; start < bytes.length; start += MiB) yield bytes.subarray(start, start + MiB);
}
