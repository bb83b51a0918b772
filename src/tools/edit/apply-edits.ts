import { ScopeError, toScopeError } from '../../base/errors.ts';
import { loadDiffer } from '../../content/diff.ts';
import { Allowance, TooSlow } from './allowance.ts';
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
  deletes: boolean;
}

export interface EditedContent {
  bytes: Uint8Array;
  replacements: number;
  diff: string;
  differs: boolean;
}

export type EditOutcome =
  | EditedContent
  | { failure: Pick<ScopeError, 'code' | 'message' | 'details'>; label: string | undefined };

/** Works out what edits make of a file. It touches no disk, so after `TooSlow` it can be done again elsewhere. */
export async function applyEdits(job: EditJob, allowedMs = Infinity): Promise<EditOutcome> {
  const diffOf = await loadDiffer();
  const allowance = new Allowance(allowedMs);
  let label: string | undefined;
  try {
    const view = viewOf(job.path, bufferOf(job.bytes), job.encoding);
    const replacer = new Replacer(
      view,
      job.edits.map((edit) => edit.replacement),
      allowance,
    );
    let replacements = 0;
    for (const edit of job.edits) {
      label = edit.label;
      replacements += replacer.apply(edit.replacement);
    }
    const units = replacer.text.toString();
    if (job.deletes && units !== '')
      throw new ScopeError(
        'conflict',
        'The patch deletes the file, but the file holds more than it removes. Read it again.',
      );
    const diff = diffOf(job.shown, view.units, units, {
      changes: replacer.text.changes(),
      toText: (each) => view.toText(each),
      timeoutFor: (length) => (allowance.claim(length / 20_000), allowance.remainingMs),
    });
    // A diff that ran out of time reads like one of too many lines.
    allowance.claim();
    return { bytes: view.toBytes(units), replacements, diff, differs: units !== view.units };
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
