import { ScopeError, toScopeError } from '../../base/errors.ts';
import { lazy } from '../../base/lazy.ts';
import { loadDiffer } from '../../content/diff.ts';
import { Allowance, TooSlow } from './allowance.ts';
import { loadRegexCompiler } from './regex.ts';
import { Replacer, type Replacement } from './replace.ts';
import { viewOf } from './view.ts';

/** One file's content and its edits. Like the outcome, it can be sent between threads. */
export interface EditJob {
  path: string;
  /** The name in the diff. */
  shown: string;
  bytes: Uint8Array;
  encoding: string | undefined;
  edits: { label: string; replacement: Replacement }[];
  /** Whether the edits must leave nothing. */
  deletes?: boolean;
  /** The lines around each change in the diff. Without it there is no diff. */
  context?: number;
  /** Of a document: the lines that its reader makes. */
  generatedLine?: RegExp;
}

export interface EditedContent {
  bytes: Uint8Array;
  /** The matches of each edit. */
  counts: number[];
  /** Matches that were left alone in generated lines. */
  passedOver: number;
  diff: string;
  differs: boolean;
}

export type EditOutcome =
  | EditedContent
  | { failure: Pick<ScopeError, 'code' | 'message' | 'details'>; label: string | undefined };

const regexCompiler = lazy(loadRegexCompiler);

export function hasRegex({ edits }: EditJob): boolean {
  return edits.some(({ replacement }) => replacement.regex);
}

/** Works out what edits make of a file. It touches no disk, so after `TooSlow` it can be done again elsewhere. */
export async function applyEdits(job: EditJob, allowedMs = Infinity): Promise<EditOutcome> {
  const { context, generatedLine } = job;
  const diffOf = context === undefined ? undefined : await loadDiffer();
  const compile = hasRegex(job) ? await regexCompiler() : undefined;
  const allowance = new Allowance(allowedMs);
  let label: string | undefined;
  try {
    const view = viewOf(job.path, bufferOf(job.bytes), job.encoding);
    const planned = job.edits.map((edit) => edit.replacement);
    const replacer = new Replacer(view, { planned, allowance, generatedLine, compile });
    const counts: number[] = [];
    for (const edit of job.edits) {
      label = edit.label;
      counts.push(replacer.apply(edit.replacement));
    }
    const units = replacer.text.toString();
    if (job.deletes && units !== '')
      throw new ScopeError(
        'conflict',
        'The patch deletes the file, but the file holds more than it removes. Read it again.',
      );
    const diff = diffOf?.(job.shown, view.units, units, {
      context,
      changes: replacer.text.changes(),
      toText: (each) => view.toText(each),
      timeoutFor: (length) => (allowance.claim(length / 20_000), allowance.remainingMs),
    });
    // A diff that ran out of time reads like one of too many lines.
    allowance.claim();
    const { passedOver } = replacer;
    return { bytes: view.toBytes(units), counts, passedOver, diff: diff ?? '', differs: units !== view.units };
  } catch (thrown) {
    if (thrown instanceof TooSlow) throw thrown;
    const { code, message, details } = toScopeError(thrown, 'It');
    return { failure: { code, message, details }, label };
  }
}

export function bufferOf({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

/** What to move to another thread instead of copying it. A small buffer shares its memory with others. */
export function transferListOf({ buffer, byteLength }: Uint8Array): ArrayBuffer[] {
  return byteLength === buffer.byteLength ? [buffer as ArrayBuffer] : [];
}
