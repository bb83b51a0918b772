import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { codecFor, namedCodec } from '../../content/codec.ts';
import { requireVersion } from '../../content/version.ts';
import type { Writable } from '../../guard/checked-path.ts';
import { bytesOf } from '../../journal/entry.ts';
import { Transaction, type ChangeContext } from '../../journal/transaction.ts';
import type { FileHandle } from '../../system/file-handle.ts';
import { replacementFile, requireRewritable, versionOfEntry } from './rewrite.ts';
import { requireKnownEncoding } from './view.ts';

export interface WriteRequest {
  content: string;
  overwrite?: boolean;
  append?: boolean;
  expected_version?: string;
  encoding?: string;
}

export interface Written {
  bytes_written: number;
  created: boolean;
  version: string;
  undo_id?: string;
  notes: string[];
}

/** The two ends of the file that is there, which tell its encoding and line ending. */
interface Ends {
  start: Buffer;
  end: Buffer;
}

export function writeFile(context: ChangeContext, target: Writable, request: WriteRequest): Promise<Written> {
  const { guard } = context;
  const { append = false, overwrite, expected_version: expectedVersion } = request;
  const shown = guard.show(target.path);
  return Transaction.run(context, [target], async (transaction) => {
    const old = transaction.scanTop(target);
    if (old?.type === 'file' && !overwrite && !append && expectedVersion === undefined) {
      throw new ScopeError(
        'already_exists',
        `${shown} already exists. Use edit to change it, or pass \`overwrite\`: true to replace it.`,
      );
    }
    const notes = old ? requireRewritable(shown, old) : [];
    requireVersion(shown, expectedVersion, () => old && versionOfEntry(target, old));

    const ends = old?.size ? guard.open(target).use((file) => endsOf(file, append)) : undefined;
    const bytes = encode(request, ends);
    if (!append && ends?.start.includes('\r\n') && request.content.includes('\n') && !bytes.includes('\r')) {
      notes.push(`${shown} had CRLF line endings, and now has LF, as sent. edit keeps them.`);
    }
    const kept = append ? old : undefined;
    // A small file's version is made from its content after the commit, when the old file is gone.
    const keptInMemory = kept && kept.size <= limits.hashedBytes ? [bytesOf(kept)] : undefined;
    const content = function* (): Iterable<Buffer> {
      if (kept) yield* keptInMemory ?? kept.content!();
      yield bytes;
    };
    const file = replacementFile(old, context.umask, content, (kept?.size ?? 0) + bytes.length);
    const undo_id = await transaction.commit({
      summary: `${kept ? 'append to' : 'write'} ${target.path}`,
      steps: [{ target, before: old ? [old] : [], after: [file] }],
    });
    return { bytes_written: bytes.length, created: !old, version: versionOfEntry(target, file), undo_id, notes };
  });
}

/** An append needs to know whether the file is UTF-8. Whole lines from its start must do for a large one. */
function endsOf(file: FileHandle, forAppend: boolean): Ends {
  const start = file.read(0, forAppend ? limits.hashedBytes : limits.sniffedBytes);
  const whole = start.length === file.size ? start : start.subarray(0, Math.max(4, start.lastIndexOf(0x0a) + 1));
  return { start: whole, end: file.read(Math.max(0, file.size - limits.sniffedBytes)) };
}

function encode({ content, encoding, append }: WriteRequest, old: Ends | undefined): Buffer {
  if (encoding === 'base64') return fromBase64(content);
  if (append && old) {
    const codec = codecFor(old.start, encoding);
    requireKnownEncoding(codec, old.start, content);
    const endsLinesWithCrlf = /\r\n[^\n]*$/.test(codec.decode(old.end));
    return codec.encode(endsLinesWithCrlf && !content.includes('\r') ? content.replaceAll('\n', '\r\n') : content);
  }
  // `read` does not show a byte order mark, so a rewrite keeps it, and its encoding.
  const own = codecFor(old?.start ?? Buffer.alloc(0));
  const named = encoding === undefined ? own : namedCodec(encoding);
  const codec = named.name === own.name ? own : named;
  return Buffer.concat([...(content.startsWith('\ufeff') ? [] : [codec.bom]), codec.encode(content)]);
}

/** Node skips what is not base64, which would write other bytes than were meant. */
function fromBase64(content: string): Buffer {
  const digits = content.replace(/\s+/g, '').replace(/={1,2}$/, '');
  if (/[^\w+/-]/.test(digits) || digits.length % 4 === 1)
    throw invalidRequest('`content` is not valid base64. Correct it, or drop `encoding` to write it as text.');
  return Buffer.from(digits, 'base64');
}
