import { isUtf8 } from 'node:buffer';
import { startsCharacter, type Codec } from '../../content/codec.ts';
import { lastLineStart, lineNumberAt, nextLineStart, type ByteSource } from '../../content/lines.ts';

export interface TextPage {
  text: string;
  /** The offset of the first byte that is not in it. */
  end: number;
  /** The lines that it completes. The file's last line counts, with or without a line feed. */
  lines: number;
  endsInsideLine: boolean;
  /** Whether bytes that are not UTF-8 were read as UTF-8. */
  misread: boolean;
}

export interface TextPageRequest {
  start: number;
  mostLines: number;
  /** The most bytes of UTF-8 that the text may take, with `bytesPerLine` added for each line. */
  budget: number;
  bytesPerLine: number;
}

/** A page always holds a character or more, so that paging comes to an end. */
const leastWindow = 16;

/** As many whole lines as fit, or as many whole characters of a line that does not. */
export function readPage(source: ByteSource, codec: Codec, request: TextPageRequest): TextPage {
  let window = Math.max(leastWindow, request.budget * codec.newline.length);
  for (;;) {
    const page = pageWithin(source, codec, request, window);
    if (page.text.length * 3 <= request.budget && request.bytesPerLine === 0) return page;
    const cost = Buffer.byteLength(page.text) + (page.lines + Number(page.endsInsideLine)) * request.bytesPerLine;
    if (cost <= request.budget || window === leastWindow) return page;
    // Text can take more room than its bytes did. Shrink in proportion, which fits at once unless it is uneven.
    window = Math.max(leastWindow, Math.floor(((page.end - request.start) * request.budget) / cost) - 1);
  }
}

function pageWithin(source: ByteSource, codec: Codec, { start, mostLines }: TextPageRequest, window: number): TextPage {
  // Four bytes more show whether the window ends inside a character.
  const bytes = source.read(start, window + 4);
  let length = bytes.length <= window ? bytes.length : lastLineStart(bytes, codec, window);
  const endsInsideLine = length === -1;
  if (endsInsideLine)
    length =
      [0, 1, 2, 3].map((back) => window - back).find((offset) => startsCharacter(codec, bytes, offset)) ?? window;
  else if (mostLines !== Infinity) length = endOfLines(bytes.subarray(0, length), codec, mostLines);

  const taken = length === bytes.length ? bytes : bytes.subarray(0, length);
  const text = codec.decode(taken).toWellFormed();
  const lines = endsInsideLine || text === '' ? 0 : lineNumberAt(text, text.length - 1);
  return {
    text,
    end: start + length,
    lines,
    endsInsideLine,
    misread: codec.name === 'utf-8' && text.includes('\ufffd') && !isUtf8(taken),
  };
}

function endOfLines(bytes: Buffer, codec: Codec, count: number): number {
  let end = 0;
  for (let line = 0; line < count && end !== -1; line++) end = nextLineStart(bytes, codec, end);
  return end === -1 ? bytes.length : end;
}
