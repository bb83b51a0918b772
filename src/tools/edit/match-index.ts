import type { Span } from '../../content/diff.ts';
import { Automaton } from './automaton.ts';
import type { Block, BlockText } from './block-text.ts';

/** Only the start of a long text is looked for. */
const keyLength = 512;
/** A key that is in more blocks is searched for everywhere, which bounds the index. */
const mostBlocks = 1000;
const [lineFeed, carriageReturn] = [10, 13];

/** Every kind of line ending is one `\n`, here and in the scan, so that a key is found however an edit reads them. */
function keyOf(wanted: string): string {
  return wanted.replace(/\r\n?/g, '\n').slice(0, keyLength);
}

/**
 * Where in a text each of many edits may match, from one pass over it and another around each change. It only rules
 * places out, so it can cost time but never a match.
 */
export class MatchIndex {
  readonly #automaton: Automaton;
  /** By the state of a key: the blocks in which it has been seen to end, and the latest of those. */
  readonly #seen = new Map<number, { blocks: Set<Block>; latest?: Block }>();
  /** The most text that a key can cover, if it is all CRLF. */
  readonly #reach: number;

  constructor(
    private readonly text: BlockText,
    wanted: readonly string[],
  ) {
    const keys = wanted.filter((each) => each !== '').map(keyOf);
    this.#automaton = new Automaton(keys);
    for (const state of this.#automaton.stateOf.values()) this.#seen.set(state, { blocks: new Set() });
    this.#reach = 2 * Math.max(0, ...keys.map((key) => key.length));
    this.#scan({ start: 0, end: text.length });
  }

  /** In order, the spans in which a match may start, their ends included. Nothing, if that is anywhere. */
  spansOf(wanted: string): Span[] | undefined {
    const { blocks } = this.#seen.get(this.#automaton.stateOf.get(keyOf(wanted))!)!;
    if (blocks.size >= mostBlocks) return undefined;
    const spans = [...blocks].map(({ start, end }) => ({ start: Math.max(0, start - this.#reach), end }));
    // Each span is searched with the text that follows it, which is read only once where they are close.
    return joined(spans, 2 * wanted.length);
  }

  /** Takes in what has changed. */
  update(spans: readonly Span[]): void {
    const around = spans.map(({ start, end }) => ({ start: start - this.#reach, end: end + this.#reach }));
    for (const span of joined(around, 0)) this.#scan(span);
  }

  #scan(span: Span): void {
    const automaton = this.#automaton;
    let [state, previous] = [0, 0];
    for (const block of this.text.blocksIn(span)) {
      const { text, start } = block;
      const end = Math.min(text.length, span.end - start);
      for (let at = Math.max(0, span.start - start); at < end; at++) {
        const unit = text.charCodeAt(at);
        const isRestOfEnding = unit === lineFeed && previous === carriageReturn;
        previous = unit;
        if (isRestOfEnding) continue;
        state = automaton.step(state, unit === carriageReturn ? lineFeed : unit);
        if (automaton.keyAt(state) !== 0) this.#note(automaton.keyAt(state), block);
      }
    }
  }

  #note(longest: number, block: Block): void {
    for (let key = longest; key !== 0; key = this.#automaton.keyWithin(key)) {
      const seen = this.#seen.get(key)!;
      // The shorter keys were noted with this one.
      if (seen.latest === block) return;
      seen.latest = block;
      if (seen.blocks.size < mostBlocks) seen.blocks.add(block);
    }
  }
}

/** Sorted, with those that are at most `gap` apart made one. */
function joined(spans: readonly Span[], gap: number): Span[] {
  const result: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && start <= last.end + gap) last.end = Math.max(last.end, end);
    else result.push({ start, end });
  }
  return result;
}
