import type { BlockText, Splice } from './block-text.ts';

const anyEnding = /\r\n|\n/g;

/** How the lines of a whole text end. Old Macs use a carriage return alone. */
export type Endings = 'lf' | 'cr' | 'any';

export function endingsOf(text: BlockText): Endings {
  if (!text.includes('\r')) return 'lf';
  return text.includes('\n') ? 'any' : 'cr';
}

/** A part of a text with every line ending read as `\n`, and the way back to offsets in the part itself. */
export class UnifiedText {
  readonly text: string;
  /** The offsets in `text` of the line feeds that lost a carriage return. */
  readonly #shortened: number[] = [];

  constructor(original: string, endings: Endings) {
    if (endings !== 'any') {
      this.text = endings === 'cr' ? original.replaceAll('\r', '\n') : original;
      return;
    }
    for (let at = original.indexOf('\r\n'); at !== -1; at = original.indexOf('\r\n', at + 2))
      this.#shortened.push(at - this.#shortened.length);
    this.text = original.replaceAll('\r\n', '\n');
  }

  originalOffset(offset: number): number {
    let [low, high] = [0, this.#shortened.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#shortened[middle]! < offset) low = middle + 1;
      else high = middle;
    }
    return offset + low;
  }
}

/** The text of a splice, with the line endings of the span that it replaces, or of its neighbours. */
export function withEndingsOf(text: BlockText, kind: Endings, { start, end, text: replacement }: Splice): string {
  if (kind === 'cr') return replacement.replace(anyEnding, '\r');
  if (kind === 'lf' || !replacement.includes('\n')) return replacement;
  const replaced = text.slice(start, end);
  const endings = replaced.match(anyEnding) ?? [endingNear(text, end)];
  const [oldLines, newLines] = [replaced.split(anyEnding), replacement.split(anyEnding)];
  let sharedLines = 0;
  while (sharedLines < endings.length && oldLines[sharedLines] === newLines[sharedLines]) sharedLines++;

  // The lines that the two share at the start pair up from there, and the others from the end.
  const added = newLines.length - oldLines.length;
  let count = 0;
  return replacement.replace(anyEnding, (typed) => {
    const line = count++;
    const paired = line < sharedLines ? line : Math.max(sharedLines, line - added);
    return typed === '\n' ? endings[Math.min(paired, endings.length - 1)]! : typed;
  });
}

function endingNear(text: BlockText, offset: number): string {
  const feed = text.feedNear(offset)!;
  return text.slice(feed - 1, feed) === '\r' ? '\r\n' : '\n';
}
