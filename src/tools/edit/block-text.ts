import type { ChangedSpan, Span } from '../../content/diff.ts';

/** Text to put in the place of a span. */
export interface Splice extends Span {
  text: string;
}

export type LineEnding = '\n' | '\r';

/** A part of a text. What an edit leaves of it stays in it, so it can stand for a place while offsets move. */
export class Block {
  start: number;
  #text: string;
  #counts: Partial<Record<LineEnding, number>> = {};

  /** `origin` is what it held before any edit. */
  constructor(
    text: string,
    readonly origin: Span,
  ) {
    this.#text = text;
    this.start = origin.start;
  }

  get text(): string {
    return this.#text;
  }

  set text(text: string) {
    this.#text = text;
    this.#counts = {};
  }

  get end(): number {
    return this.start + this.#text.length;
  }

  count(ending: LineEnding): number {
    return (this.#counts[ending] ??= countIn(this.#text, ending));
  }
}

/** A text that is kept in blocks, so that an edit copies only those that it touches. */
export class BlockText {
  #blocks: Block[];
  readonly #changed = new Set<Block>();

  constructor(
    text: string,
    private readonly blockLength = 8192,
  ) {
    this.#blocks = this.#cut(text).map(
      (piece, index) => new Block(piece, { start: index * blockLength, end: index * blockLength + piece.length }),
    );
  }

  get length(): number {
    return this.#blocks.at(-1)!.end;
  }

  toString(): string {
    return this.slice(0, this.length);
  }

  slice(start: number, end: number): string {
    return this.blocksIn({ start, end })
      .map((block) => block.text.slice(Math.max(0, start - block.start), end - block.start))
      .join('');
  }

  blocksIn({ start, end }: Span): Block[] {
    return this.#blocks.slice(this.#indexAt(start), this.#indexAt(end) + 1);
  }

  includes(ending: LineEnding): boolean {
    return this.#blocks.some((block) => block.count(ending) > 0);
  }

  /** The number, from 1, of the line that holds an offset. */
  lineAt(offset: number, ending: LineEnding): number {
    const last = this.#indexAt(offset);
    const { text, start } = this.#blocks[last]!;
    let line = 1 + countIn(text.slice(0, offset - start), ending);
    for (let index = 0; index < last; index++) line += this.#blocks[index]!.count(ending);
    return line;
  }

  offsetOfLine(line: number, ending: LineEnding): number | undefined {
    let left = line - 1;
    if (left <= 0) return 0;
    for (const block of this.#blocks) {
      if (left <= block.count(ending)) {
        let offset = 0;
        while (left-- > 0) offset = block.text.indexOf(ending, offset) + 1;
        return block.start + offset;
      }
      left -= block.count(ending);
    }
    return undefined;
  }

  /** The offset of the first line feed from `offset` on, or else of the last one. */
  feedNear(offset: number): number | undefined {
    for (let index = this.#indexAt(offset); index < this.#blocks.length; index++) {
      const block = this.#blocks[index]!;
      const at = block.count('\n') > 0 ? block.text.indexOf('\n', offset - block.start) : -1;
      if (at !== -1) return block.start + at;
    }
    const last = this.#blocks.findLast((block) => block.count('\n') > 0);
    return last && last.start + last.text.lastIndexOf('\n');
  }

  /** Makes splices, which are in order and do not overlap. Gives the spans whose text is new, or is in a new block. */
  replace(splices: readonly Splice[]): Span[] {
    const rewritten = this.#rewritten(splices);
    const split: [first: Block, last: Block][] = [];
    // From the end, since a split moves the later blocks.
    for (const [index, text] of rewritten.toReversed()) {
      const block = this.#blocks[index]!;
      const [first, ...rest] = text.length > 2 * this.blockLength ? this.#cut(text) : [text];
      block.text = first!;
      const added = rest.map((piece) => new Block(piece, { start: block.origin.end, end: block.origin.end }));
      for (const each of [block, ...added]) this.#changed.add(each);
      if (added.length === 0) continue;
      this.#blocks.splice(index + 1, 0, ...added);
      split.push([added[0]!, added.at(-1)!]);
    }
    for (let index = rewritten[0]![0] + 1; index < this.#blocks.length; index++)
      this.#blocks[index]!.start = this.#blocks[index - 1]!.end;

    let shift = 0;
    const spans = splices.map(({ start, end, text }) => {
      const span = { start: start + shift, end: start + shift + text.length };
      shift += text.length - (end - start);
      return span;
    });
    return spans.concat(split.map(([first, last]) => ({ start: first.start, end: last.end })));
  }

  /** In order. All between them is as it was. */
  changes(): ChangedSpan[] {
    return this.#blocks
      .filter((block) => this.#changed.has(block))
      .map(({ origin, start, end }) => ({ before: origin, after: { start, end } }));
  }

  /** The new text of each block that is touched. A splice goes into the block in which it starts. */
  #rewritten(splices: readonly Splice[]): [index: number, text: string][] {
    const rewritten: [number, string][] = [];
    let [next, index, removedTo] = [0, 0, 0];
    while (next < splices.length || removedTo > this.#blocks[index]!.end) {
      index = removedTo > this.#blocks[index]!.end ? index + 1 : this.#indexAt(splices[next]!.start);
      const { text, start, end } = this.#blocks[index]!;
      const isLast = index === this.#blocks.length - 1;
      const parts: string[] = [];
      for (; next < splices.length && (isLast || splices[next]!.start < end); next++) {
        parts.push(text.slice(Math.max(0, removedTo - start), splices[next]!.start - start), splices[next]!.text);
        removedTo = splices[next]!.end;
      }
      rewritten.push([index, parts.join('') + text.slice(Math.max(0, removedTo - start))]);
    }
    return rewritten;
  }

  /** Of the last block that starts at or before an offset. */
  #indexAt(offset: number): number {
    let [low, high] = [0, this.#blocks.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >>> 1;
      if (this.#blocks[middle]!.start <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #cut(text: string): string[] {
    const { blockLength } = this;
    return Array.from({ length: Math.ceil(text.length / blockLength) || 1 }, (_, index) =>
      text.slice(index * blockLength, (index + 1) * blockLength),
    );
  }
}

function countIn(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at !== -1; at = text.indexOf(character, at + 1)) count++;
  return count;
}
