import { endOfLine, startOfLine } from '../../content/lines.ts';
import { mayBeDocument } from '../../content/formats/index.ts';
import { enclosing, type Enclosing } from '../../content/outline/indentation.ts';
import { languageOf, type Language } from '../../content/outline/languages.ts';
import { firstIndex } from '../../base/entries.ts';
import { KiB } from '../../base/limits.ts';
import { abridge } from '../../base/text.ts';
import type { Searcher } from './area.ts';
import type { ByteText } from './byte-text.ts';
import { readCandidate } from './candidate.ts';

/** A line, by the offset of its start. */
export interface Place {
  chunk: ByteText;
  start: number;
}

export const longestTitle = 60;
/** Past this line a file is made by a program, and is not read again for a title. */
const lastLineTitled = 50_000;
/** Few definitions are longer. */
const firstReachBytes = 4 * KiB;

/** Languages with no outline whose definitions have the usual shapes. */
const otherCode = /\.(?:kts?|swift|scala|dart|groovy|lua|pl|pm|zig|exs?|vue|svelte|m|mm|proto)$/;

export function isProse(file: string): boolean {
  return /\.(?:md|mdx|markdown|rst|txt|adoc|org)$|(?:^|\/)README$/i.test(file) || mayBeDocument(file);
}

/** Finds the heading or the definitions that a line lies in. It serves one call. */
export class Titles {
  readonly #headings = new Map<ByteText, { start: number; name: string }[]>();
  readonly #widened = new Map<ByteText, ByteText>();
  readonly #reaches = new Map<ByteText, number>();
  #last = { file: '', language: undefined as Language | undefined };

  constructor(private readonly searcher: Searcher) {}

  /** As far as the line's own chunk shows. */
  near({ chunk, start }: Place, most = 1): Enclosing {
    const { text, candidate, firstLine } = chunk;
    if (this.#last.file !== candidate.file) this.#last = { file: candidate.file, language: languageOf(candidate.file) };
    const { language } = this.#last;
    if (language ? language !== 'markdown' : otherCode.test(candidate.file)) {
      const { names, isCut } = enclosing(text, start, language, most);
      return { names: names.map(decoded), isCut: isCut && firstLine > 1 };
    }
    if (!isProse(candidate.file)) return { names: [], isCut: false };
    const heading = this.headingsIn(chunk)[firstIndex(this.headingsIn(chunk), (each) => each.start > start) - 1];
    return {
      names: heading ? [heading.name] : [],
      isCut: !heading && firstLine > 1 && !candidate.file.endsWith('.txt'),
    };
  }

  /** Reads back from the chunk, for the few lines whose definition begins before it. */
  async around(places: readonly Place[], most = 1): Promise<string[][]> {
    const all: string[][] = [];
    for (const { chunk, start } of places) {
      let found: Enclosing;
      let wide: ByteText | undefined = this.#widened.get(chunk) ?? chunk;
      do found = this.near({ chunk: wide, start: start + wide.text.length - chunk.text.length }, most);
      while (found.isCut && chunk.firstLine <= lastLineTitled && (wide = await this.#widen(chunk)));
      all.push(found.names);
    }
    return all;
  }

  /** The chunk with more of the lines before it than the last time. Nothing if the file has changed. */
  async #widen(chunk: ByteText): Promise<ByteText | undefined> {
    const { candidate, origin } = chunk;
    if (!origin) return undefined;
    const reach = Math.max(firstReachBytes, 8 * (this.#reaches.get(chunk) ?? 0));
    this.#reaches.set(chunk, reach);
    // Only the start of prose tells what is fenced code.
    const start = isProse(candidate.file) ? 0 : Math.max(0, origin.offset - reach);
    const known = { pieces: [{ start, end: origin.offset, firstLine: 1 }], stamp: origin.stamp };
    let before: string | undefined;
    await readCandidate(this.searcher, { ...candidate, known }, false, (excerpt) => {
      if (excerpt.origin?.stamp === origin.stamp) before = excerpt.bytes.toString('latin1');
      return false;
    });
    if (before === undefined) return undefined;
    const lines = start === 0 ? before.replace(/^\xef\xbb\xbf/, '') : before.slice(before.indexOf('\n') + 1);
    const wide = { ...chunk, text: lines + chunk.text, firstLine: start === 0 ? 1 : chunk.firstLine };
    this.#widened.set(chunk, wide);
    return wide;
  }

  /** Of Markdown, AsciiDoc and reStructuredText. A comment in fenced code is none. */
  headingsIn(chunk: ByteText): { start: number; name: string }[] {
    let headings = this.#headings.get(chunk);
    if (headings) return headings;
    this.#headings.set(chunk, (headings = []));
    const { text } = chunk;
    let isFenced = false;
    for (const { 1: marks, 2: fence, index } of text.matchAll(
      /^(?:(#{1,6} +|={1,6} +)\S| *```+(\w?)|([=~^-])\3{2,}\r?$)/gm,
    )) {
      // The chunk may start within code, and only an opening fence names a language.
      if (fence !== undefined) isFenced = fence !== '' || !isFenced;
      if (fence !== undefined || isFenced || (!marks && index === 0)) continue;
      const start = marks ? index : startOfLine(text, index - 1);
      const name = text.slice(start + (marks?.length ?? 0), endOfLine(text, start)).replace(/^[ \t]+|[ \t\r]+$/g, '');
      if (name.length > 1 && (marks || !/^[\w-]+: /.test(name))) headings.push({ start, name: decoded(name) });
    }
    return headings;
  }
}

function decoded(bytes: string): string {
  return abridge(/[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes, longestTitle);
}
