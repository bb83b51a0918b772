import { isUtf8 } from 'node:buffer';
import { limits } from '../../base/limits.ts';
import { Unsearchable } from '../../content/chunks.ts';
import { bomOf, type Codec } from '../../content/codec.ts';
import { formatOf } from '../../content/formats/index.ts';
import type { Readable } from '../../guard/checked-path.ts';
import type { FileHandle } from '../../system/file-handle.ts';

/** The UTF-8 of a file in the encoding that the caller named. Nothing for one that is plainly in another: trees are mixed. */
export function decoded(
  target: Readable,
  file: FileHandle,
  codec: Codec,
): { bytes: Buffer; firstLine: 1 }[] | undefined {
  const start = file.read(0, limits.sniffedBytes);
  const isText = formatOf(target, start).kind === 'text';
  if (bomOf(start) || (!isText && codec.newline.length === 1)) return undefined;
  if (file.size > limits.searchedLineBytes) throw new Unsearchable('large');
  const bytes = file.read();
  if (isText && isUtf8(bytes)) return undefined;
  const text = codec.decode(bytes);
  if (text.slice(0, limits.sniffedBytes).includes('\0')) throw new Unsearchable('binary');
  return [{ bytes: Buffer.from(text.includes('\n') ? text : text.replaceAll('\r', '\n')), firstLine: 1 }];
}
