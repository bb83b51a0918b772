import { MiB } from '../../../base/limits.ts';
import { endOfLine, startOfLine } from '../../../content/lines.ts';
import { toByteText, type ByteText } from '../byte-text.ts';
import type { Candidate, Excerpt } from '../candidate.ts';
import type { Hit } from './line-matcher.ts';
import type { Pattern } from './pattern.ts';
import type { Ripgrep } from './ripgrep.ts';

/** No class matches this byte, which is not UTF-8, so no match runs from one text into the next. */
const separator = '\n\xff\n';
const mostHeldBytes = 16 * MiB;

/** Finds the matches that may span lines, in whole files. ripgrep decides, for many files at once. */
export class SpanMatcher {
  #texts: ByteText[] = [];
  #heldBytes = 0;
  #batchBytes = MiB;

  constructor(
    private readonly pattern: Pattern,
    private readonly ripgrep: Ripgrep,
  ) {}

  get isFull(): boolean {
    return this.#heldBytes >= this.#batchBytes;
  }

  startOver(): void {
    this.#batchBytes = MiB;
  }

  add(candidate: Candidate, excerpt: Excerpt): boolean {
    const chunk = toByteText(candidate, excerpt);
    const literal = this.pattern.filter!.finder?.(true);
    if (literal && chunk.text.search(literal) === -1) return true;
    if (!this.pattern.multiline!.mindsCr) chunk.text = chunk.text.replaceAll('\r\n', '\n');
    this.#texts.push(chunk);
    this.#heldBytes += chunk.text.length;
    return true;
  }

  async take(): Promise<Hit[]> {
    const texts = this.#texts;
    [this.#texts, this.#heldBytes, this.#batchBytes] = [[], 0, Math.min(mostHeldBytes, 4 * this.#batchBytes)];
    if (texts.length === 0) return [];
    const together = this.pattern.multiline!.mindsEnds ? [] : await this.#spansOfEach(texts);
    const hits: Hit[] = [];
    for (const [at, chunk] of texts.entries()) {
      const { text } = chunk;
      let previous: Hit | undefined;
      for (const [from, to] of together[at] ?? (await this.ripgrep.spansIn(Buffer.from(text, 'latin1')))) {
        const [start, end] = [startOfLine(text, from), endOfLine(text, Math.max(from, to - 1))];
        // Matches that share a line are one result.
        if (previous && start <= previous.end) previous.end = end;
        else if (from < text.length) hits.push((previous = { chunk, start, end, at: from }));
      }
    }
    return hits;
  }

  /** Nothing for a text in which a match takes part of the separator. That one must be searched alone. */
  async #spansOfEach(texts: readonly ByteText[]): Promise<([number, number][] | undefined)[]> {
    const spans = await this.ripgrep.spansIn(Buffer.from(texts.map(({ text }) => text).join(separator), 'latin1'));
    let [next, start] = [0, 0];
    return texts.map(({ text }) => {
      const own: [number, number][] = [];
      for (; next < spans.length && spans[next]![0] <= start + text.length + 1; next++)
        own.push([spans[next]![0] - start, spans[next]![1] - start]);
      start += text.length + separator.length;
      return own.every(([from, to]) => from >= 0 && to <= text.length) ? own : undefined;
    });
  }
}
