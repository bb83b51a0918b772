// What edits make of one file's bytes. A document is edited by the text that `read` shows.
import { isAscii, isUtf8 } from 'node:buffer';
import { notSupported, ScopeError, toScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { abridge, formatBytes } from '../../base/text.ts';
import { namedCodec } from '../../content/codec.ts';
import { commonPrefixLength, compactDiff } from '../../content/diff.ts';
import { createDocuments } from '../../content/documents.ts';
import type { EditableFormat } from '../../content/formats/editable.ts';
import { formatOf, type Named } from '../../content/formats/index.ts';
import type { Call } from '../tool.ts';
import { bufferOf, type EditedContent, type EditJob, type EditOutcome } from './apply-edits.ts';
import type { EditRunner } from './edit-runner.ts';
import { writeTextBeside } from './view.ts';

export interface Editor extends Pick<Call, 'runtime' | 'signal'> {
  runner: EditRunner;
}

/** A glob's files need not share the named encoding. One that is plainly in another must not get a second. */
export function encodingAmongMany(file: Named, bytes: Buffer, named: string | undefined): string | undefined {
  const codec = named === undefined ? undefined : namedCodec(named);
  if (!codec || codec.name === 'utf-8') return named;
  const { kind } = formatOf(file, bytes);
  const isPlainUtf8 = kind === 'text' && isUtf8(bytes) && (codec.newline.length > 1 || !isAscii(bytes));
  return kind === 'document' || isPlainUtf8 ? undefined : named;
}

/** `file` tells the format. A failure is given back, not thrown. */
export async function editContent(editor: Editor, file: Named, job: EditJob): Promise<EditOutcome> {
  const bytes = bufferOf(job.bytes);
  const format = formatOf(file, bytes, job.encoding);
  if (format.kind !== 'document') return editor.runner.run(job);
  const outcome = await editDocument(editor, format, job).catch((error: unknown) => {
    editor.signal.throwIfAborted();
    const { code, message, details } = toScopeError(error, 'It');
    return { failure: { code, message, details }, label: undefined };
  });
  if (!('failure' in outcome) || !isStoredAsText(format, bytes)) return outcome;
  // Git's diff of a notebook is one of its JSON.
  if (job.edits.every(({ replacement }) => replacement.hunk)) {
    const raw = await editor.runner.run({ ...job, encoding: 'utf-8' });
    const reads = (each: Uint8Array): Promise<unknown> =>
      editor.runtime.service(createDocuments).textOf(each, format, editor.signal);
    if ('bytes' in raw && (job.deletes || (await reads(raw.bytes).then(Boolean, () => false)))) return raw;
  }
  if (outcome.label !== undefined)
    outcome.failure.message += `\nA ${format.name} is edited by the text that read shows, or with \`encoding\`: "utf-8" as it is stored.`;
  return outcome;
}

/** As a notebook, RTF or a mail is. A PDF may start as text, but holds offsets that an edit would break. */
function isStoredAsText(format: EditableFormat, bytes: Buffer): boolean {
  return format.unit === undefined && formatOf('', bytes).kind === 'text';
}

async function editDocument(
  { runtime, signal, runner }: Editor,
  format: EditableFormat,
  job: EditJob,
): Promise<EditOutcome> {
  if (!format.rewrite)
    throw notSupported(
      `This is a document (${format.name}), which can be read and searched but not edited. ${isStoredAsText(format, bufferOf(job.bytes)) ? 'Pass `encoding`: "utf-8" to read and edit it as it is stored.' : writeTextBeside}`,
    );
  if (job.bytes.length > limits.documentBytes)
    throw new ScopeError(
      'limit_exceeded',
      `The document is over ${formatBytes(limits.documentBytes)}. Split it first.`,
    );
  const documents = runtime.service(createDocuments);
  const before = await documents.textOf(job.bytes, format, signal);
  const { generatedLine } = format;
  const edited = await runner.run({
    ...job,
    bytes: Buffer.from(before),
    encoding: 'utf-8',
    context: undefined,
    generatedLine,
  });
  if ('failure' in edited) return edited;
  if (!edited.differs || job.deletes) return { ...edited, bytes: job.bytes };

  const asked = bufferOf(edited.bytes).toString();
  const bytes = await documents.rewrite(job.bytes, format, asked, signal);
  const after = await documents.textOf(bytes, format, signal);
  requireAsAsked(format, { before, asked, after });
  const diff = job.context === undefined ? '' : await compactDiff(job.shown, before, after, job.context);
  return { ...edited, bytes, diff } satisfies EditedContent;
}

/** A format's writer is not trusted: what it made is read again. */
function requireAsAsked(format: EditableFormat, texts: Record<'before' | 'asked' | 'after', string>): void {
  const [asked, after] = [texts.asked, texts.after].map((text) => format.withoutDerived?.(text) ?? text) as [
    string,
    string,
  ];
  if (asked === after && texts.after !== texts.before) return;
  if (asked === after)
    throw notSupported(
      `The edit changes only what is worked out as the ${format.name} is read, such as a number. Edit its own text.`,
    );
  const same = commonPrefixLength(asked, after);
  const from = Math.max(asked.lastIndexOf('\n', same - 1) + 1, same - 60);
  const excerpt = (text: string): string => JSON.stringify(abridge(text.slice(Math.min(from, same)), 120));
  throw notSupported(
    `The ${format.name} cannot be made to read as asked. In place of ${excerpt(asked)} it would read ${excerpt(after)}. Make a smaller edit, of plain text only.`,
  );
}
