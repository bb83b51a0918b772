import { ScopeError, toScopeError } from '../../base/errors.ts';
import { limits, MiB } from '../../base/limits.ts';
import type { Pace } from '../../base/scheduling.ts';
import { andMore } from '../../base/text.ts';
import { requireVersion } from '../../content/version.ts';
import type { Writable } from '../../guard/checked-path.ts';
import type { Guard } from '../../guard/guard.ts';
import { bytesOf, type LiveEntry } from '../../journal/entry.ts';
import { Transaction, type ChangeContext, type Step } from '../../journal/transaction.ts';
import { bufferOf } from './apply-edits.ts';
import { EditRunner } from './edit-runner.ts';
import { tooLargeToEdit, type Replacement } from './replace.ts';
import { replacementFile, requireRewritable, versionOfEntry } from './rewrite.ts';

/** One edit, or one hunk, of one file. */
export interface FileEdit {
  target: Writable;
  /** How an error names it, such as `edits[2]`. */
  label: string;
  replacement?: Replacement;
  expectedVersion?: string;
  /** Only a patch creates or deletes a file. */
  creates?: { executable: boolean };
  deletes?: boolean;
}

export interface Edited {
  files: { path: string; version?: string; replacements: number }[];
  diff: string;
  undo_id?: string;
  notes: string[];
}

interface PlannedFile {
  target: Writable;
  step: Step;
  replacements: number;
  diff: string;
  notes: string[];
  changes: boolean;
}

/** Applies edits in order, to all their files or to none. */
export function editFiles(
  context: ChangeContext,
  edits: readonly FileEdit[],
  options: { dryRun: boolean; encoding?: string },
): Promise<Edited> {
  if (edits.length > limits.editsInCall)
    throw new ScopeError('limit_exceeded', `One call takes at most ${limits.editsInCall} edits. Split them up.`);
  // Two names of one file, such as a link and its target, share one text.
  const byFile = new Map<string, FileEdit[]>();
  for (const edit of edits) {
    if (!byFile.has(edit.target.real)) byFile.set(edit.target.real, []);
    byFile.get(edit.target.real)!.push(edit);
  }
  const targets = [...byFile.values()].map((each) => each[0]!.target);

  return Transaction[options.dryRun ? 'unrecorded' : 'run'](context, targets, async (transaction) => {
    const planned: PlannedFile[] = [];
    const runner = new EditRunner(context.signal);
    try {
      for (const each of byFile.values()) {
        planned.push(await planFile(context, each, options.encoding, transaction, runner));
        await transaction.pace();
      }
    } finally {
      runner.close();
    }
    const changed = options.dryRun ? [] : planned.filter((file) => file.changes);
    const undo_id = await transaction.commit({
      summary: `edit ${changed[0]?.target.path}${andMore(changed.length - 1)}`,
      steps: changed.map((file) => file.step),
    });
    const files = planned.map((file) => {
      const [now] = file.changes && !options.dryRun ? file.step.after : file.step.before;
      return {
        path: file.target.path,
        version: now && versionOfEntry(file.target, now),
        replacements: file.replacements,
      };
    });
    return {
      files,
      diff: planned.map((file) => file.diff).join(''),
      undo_id,
      notes: [...changed.flatMap((file) => file.notes), ...transaction.notes],
    };
  });
}

async function planFile(
  { guard, umask }: ChangeContext,
  edits: readonly FileEdit[],
  encoding: string | undefined,
  transaction: Transaction,
  runner: EditRunner,
): Promise<PlannedFile> {
  const { target, creates } = edits[0]!;
  const shown = guard.show(target.path);
  const old = existingFile(guard, transaction, edits[0]!);
  const notes = old ? requireRewritable(shown, old) : [];
  if (old && old.size > limits.editedBytes) throw tooLargeToEdit();
  for (const expectedVersion of new Set(edits.map((edit) => edit.expectedVersion)))
    requireVersion(shown, expectedVersion, () => old && versionOfEntry(target, old));

  let label = shown;
  try {
    const deletes = edits.at(-1)!.deletes === true;
    const outcome = await runner.run({
      path: target.path,
      shown,
      bytes: old ? await readWhole(old, transaction.pace) : Buffer.alloc(0),
      encoding,
      edits: edits.flatMap((edit) => (edit.replacement ? { label: edit.label, replacement: edit.replacement } : [])),
      deletes,
    });
    if ('failure' in outcome) {
      if (outcome.label) label = `${shown}, ${outcome.label}`;
      throw new ScopeError(outcome.failure.code, outcome.failure.message, outcome.failure.details);
    }
    const { replacements, diff, differs } = outcome;
    const bytes = bufferOf(outcome.bytes);
    const file = replacementFile(old, umask, () => inChunks(bytes), bytes.length);
    if (creates?.executable) file.mode |= 0o111 & ~umask;
    return {
      target,
      step: { target, before: old ? [old] : [], after: deletes ? [] : [file] },
      replacements,
      diff,
      notes,
      changes: old ? deletes || differs : !deletes,
    };
  } catch (thrown) {
    const { code, message, details } = toScopeError(thrown, 'It');
    throw new ScopeError(code, `Nothing was changed. In ${label}: ${message}`, { path: target.path, ...details });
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

function existingFile(guard: Guard, transaction: Transaction, { target, creates }: FileEdit): LiveEntry | undefined {
  const old = transaction.scanTop(target);
  if (!old && !creates) throw guard.notFound(target);
  if (old && creates)
    throw new ScopeError(
      'already_exists',
      `The patch creates ${guard.show(target.path)}, which already exists. Read it, and patch what is there.`,
    );
  return old;
}
