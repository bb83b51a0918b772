import { isUtf8 } from 'node:buffer';
import { startsCharacter, type Codec } from './codec.ts';
import { nextLineStart, type ByteSource } from './lines.ts';

export interface Page {
  text: string;
  /** The offset of the first byte that is not in it. */
  end: number;
  /** The lines that it completes. The file's last line counts, with or without a line feed. */
  lines: number;
  endsInsideLine: boolean;
  /** Whether bytes that are not UTF-8 were read as UTF-8. */
  misread: boolean;
}

export interface PageRequest {
  start: number;
  mostLines: number;
  /** The most bytes of UTF-8 that the text may take, with `bytesPerLine` added for each line. */
  budget: number;
  bytesPerLine: number;
}

/** A page always holds a character or more, so that paging comes to an end. */
const leastWindow = 16;

/** As many whole lines as fit, or as many whole characters of a line that does not. */
export function readPage(source: ByteSource, codec: Codec, request: PageRequest): Page {
  let window = Math.max(leastWindow, request.budget * codec.newline.length);
  for (;;) {
    const page = pageWithin(source, codec, request, window);
    const cost = Buffer.byteLength(page.text) + (page.lines + Number(page.endsInsideLine)) * request.bytesPerLine;
    if (cost <= request.budget || window === leastWindow) return page;
    // Text can take more room than its bytes did. Shrink in proportion, which fits at once unless it is uneven.
    window = Math.max(leastWindow, Math.floor(((page.end - request.start) * request.budget) / cost) - 1);
  }
}

function pageWithin(source: ByteSource, codec: Codec, { start, mostLines }: PageRequest, window: number): Page {
  // Four bytes more show whether the window ends inside a character.
  const bytes = source.read(start, window + 4);
  let length = 0;
  let lines = 0;
  for (
    let next = nextLineStart(bytes, codec, 0);
    next !== -1 && next <= window && lines < mostLines;
    next = nextLineStart(bytes, codec, next)
  ) {
    length = next;
    lines++;
  }

  const reachesEnd = bytes.length <= window;
  const endsInsideLine = lines === 0 && !reachesEnd;
  if (endsInsideLine) {
    length =
      [0, 1, 2, 3].map((back) => window - back).find((offset) => startsCharacter(codec, bytes, offset)) ?? window;
  } else if (reachesEnd && lines < mostLines && length < bytes.length) {
    length = bytes.length;
    lines++;
  }
  const taken = bytes.subarray(0, length);
  return {
    text: codec.decode(taken).toWellFormed(),
    end: start + length,
    lines,
    endsInsideLine,
    misread: codec.name === 'utf-8' && !isUtf8(taken),
  };
}
