// The bytes that `write` makes of its text, to suit the file that is there.
import { invalidRequest, notSupported } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { parseJsonIfValid } from '../../base/text.ts';
import { codecFor, namedCodec } from '../../content/codec.ts';
import { formatOf } from '../../content/formats/index.ts';
import type { Writable } from '../../guard/checked-path.ts';
import type { FileHandle } from '../../system/file-handle.ts';
import { requireKnownEncoding, writeTextBeside } from './view.ts';

export interface WriteRequest {
  content: string;
  overwrite?: boolean;
  append?: boolean;
  expected_version?: string;
  encoding?: string;
  executable?: boolean;
}

/** The two ends of the file that is there, which tell its encoding and line ending. */
interface Ends {
  start: Buffer;
  end: Buffer;
}

/** Names that promise a packed format, which no plain text can be. A PDF can be written out by hand. */
const packedName = /\.(doc[xm]?|dot[xm]|xls[xmb]?|xlt[xm]|ppt[xm]?|(pot|pps)[xm]|o[dt][tspg]|pages|numbers|epub|pdf|png|jpe?g|gif|webp|heic|zip|jar|7z|rar|t?gz|xz|bz2)$/i;

/** `read` shows a document as text, so a model may take it that text can be written back. */
export function refuseTextForBinary(
  shown: string,
  target: Writable,
  request: WriteRequest,
  old: Ends | undefined,
): void {
  const { content, encoding, append } = request;
  const isPacked = [target.path, target.real].some((name) => packedName.test(name));
  if (/\.pdf$/i.test(target.path) && content.startsWith('%PDF-') && !(append && old)) return;
  if (encoding === undefined && [target.path, target.real].some((name) => /\.ipynb$/i.test(name)))
    refuseBrokenNotebook(shown, content, Boolean(append && old));
  const kind = old && formatOf(target.real, old.start, isPacked ? undefined : encoding).kind;
  // A notebook, RTF or a mail is a document that is made of text.
  const holdsText = kind === 'text' || (kind === 'document' && !isPacked && !old!.start.includes(0));
  if (holdsText || (!old && (!isPacked || content === ''))) return;
  throw notSupported(
    isPacked
      ? `Text would make ${shown} a broken file of its kind, so nothing was written. ${writeTextBeside} For real bytes, pass \`encoding\`: "base64".`
      : `${shown} is a binary file, so nothing was written. Pass \`encoding\`: "base64" for bytes, or "utf-8" to write text all the same.`,
  );
}

function refuseBrokenNotebook(shown: string, content: string, isAppended: boolean): void {
  if (content === '' || (!isAppended && parseJsonIfValid(content.replace(/^\ufeff/, '')) instanceof Object)) return;
  throw notSupported(
    `${shown} would not be the JSON of a notebook, so nothing was written. Use edit to change its cells, or write the whole JSON. Pass \`encoding\`: "utf-8" to write this text all the same.`,
  );
}

/** Whole lines from the start of a large file must do to tell whether it is UTF-8. */
export function endsOf(file: FileHandle): Ends {
  const start = file.read(0, limits.hashedBytes);
  const whole = start.length === file.size ? start : start.subarray(0, Math.max(4, start.lastIndexOf(0x0a) + 1));
  return { start: whole, end: file.read(Math.max(0, file.size - limits.sniffedBytes)) };
}

export function encode({ content, encoding, append }: WriteRequest, old: Ends | undefined): Buffer {
  if (encoding === 'base64') return fromBase64(content);
  if (append && old) {
    const codec = codecFor(old.start, encoding);
    requireKnownEncoding(codec, old.start, content);
    return codec.encode(
      withEnding(content, lastEnding(codec.decode(old.end), codec.decode(old.start.subarray(0, limits.sniffedBytes)))),
    );
  }
  // `read` does not show a byte order mark, so a rewrite keeps it, and its encoding.
  const own = codecFor(old?.start ?? Buffer.alloc(0));
  const named = encoding === undefined ? own : namedCodec(encoding);
  const codec = named.name === own.name ? own : named;
  if (old && encoding === undefined) requireKnownEncoding(own, old.start, content);
  const oldText = old ? codecFor(old.start, encoding).decode(old.start.subarray(0, limits.sniffedBytes)) : '';
  const text = withEnding(content, usualEnding(oldText));
  return Buffer.concat([...(content.startsWith('\ufeff') ? [] : [codec.bom]), codec.encode(text)]);
}

/** A progress bar in a log writes carriage returns too, so they count as endings only in a file with no line feed. */
function lastEnding(end: string, start: string): string {
  const feed = end.lastIndexOf('\n');
  return feed === -1 ? usualEnding(start) : end[feed - 1] === '\r' ? '\r\n' : '\n';
}

function usualEnding(text: string): string {
  if (!text.includes('\r')) return '\n';
  const [feeds, pairs] = [text.split('\n').length - 1, text.split('\r\n').length - 1];
  return feeds === 0 ? '\r' : pairs * 2 > feeds ? '\r\n' : '\n';
}

/** Text that holds a carriage return is taken as typed. */
function withEnding(text: string, ending: string): string {
  return ending === '\n' || text.includes('\r') ? text : text.replaceAll('\n', ending);
}

/** Node skips what is not base64, which would write other bytes than were meant. */
function fromBase64(content: string): Buffer {
  const digits = content.replace(/\s+/g, '').replace(/={1,2}$/, '');
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1)
    throw invalidRequest('`content` is not valid base64. Correct it, or drop `encoding` to write it as text.');
  return Buffer.from(digits, 'base64');
}
