import { mayBeDocument } from '../../content/formats/index.ts';
import { enclosing, type Enclosing } from '../../content/outline/indentation.ts';
import { languageOf } from '../../content/outline/languages.ts';
import { firstIndex } from '../../base/entries.ts';
import { abridge } from '../../base/text.ts';
import type { Searcher } from './area.ts';
import { endOfLine, startOfLine, toByteText, type ByteText } from './byte-text.ts';
import { readCandidate } from './candidate.ts';

/** A line, by the offset of its start. */
export interface Place {
  chunk: ByteText;
  start: number;
}

export const longestTitle = 60;
/** Past this line a file is made by a program, and is not read again for a title. */
const lastLineTitled = 50_000;

/** Languages with no outline whose definitions have the usual shapes. */
const otherCode = /\.(?:kts?|swift|scala|dart|groovy|lua|pl|pm|zig|exs?|vue|svelte|m|mm|proto)$/;

export function isProse(file: string): boolean {
  return /\.(?:md|mdx|markdown|rst|txt|adoc|org)$|(?:^|\/)README$/i.test(file) || mayBeDocument(file);
}

/** Finds the heading or the definitions that a line lies in. It serves one call. */
export class Titles {
  readonly #headings = new Map<ByteText, { start: number; name: string }[]>();

  constructor(private readonly searcher: Searcher) {}

  /** As far as the line's own chunk shows. */
  near({ chunk, start }: Place, most = 1): Enclosing {
    const { text, candidate, firstLine } = chunk;
    const language = languageOf(candidate.file);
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

  /** Reads the start of a file again, for the few lines whose definition begins before their chunk. */
  async around(places: readonly Place[], most = 1): Promise<string[][]> {
    const wholes = new Map<string, ByteText | undefined>();
    const all: string[][] = [];
    for (const place of places) {
      const { chunk } = place;
      const { names, isCut } = this.near(place, most);
      if (!isCut || chunk.firstLine > lastLineTitled) {
        all.push(names);
        continue;
      }
      const key = chunk.candidate.area.filter.spelled(chunk.candidate.file);
      if (!wholes.has(key)) wholes.set(key, await this.#whole(chunk));
      const whole = wholes.get(key);
      const offset = whole?.text.indexOf(chunk.text.slice(0, 2000)) ?? -1;
      // The file may have changed since.
      const isSame = offset !== -1 && whole!.text.startsWith(chunk.text, offset);
      all.push(isSame ? this.near({ chunk: whole!, start: offset + place.start }, most).names : names);
    }
    return all;
  }

  async #whole({ candidate }: ByteText): Promise<ByteText | undefined> {
    let whole: ByteText | undefined;
    await readCandidate(this.searcher, candidate, true, (excerpt) => {
      whole = toByteText(candidate, excerpt);
      return false;
    });
    return whole;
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
