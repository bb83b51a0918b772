import { ScopeError } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { pagesIn, type PageRange } from '../base/page-ranges.ts';
import { formatBytes } from '../base/text.ts';
import { encode, preparePicture, type Encoded } from './documents-pictures.ts';
import { pack, type PageText } from './documents-text.ts';
import type { Format } from './formats/format.ts';

export interface TextOptions {
  formulas?: boolean;
  /** The pages that are needed. The others may be left empty. */
  ranges?: PageRange[];
}

export interface DrawOptions {
  ranges: PageRange[];
  /** How many of the ranges' pages to pass over, and the most to draw. */
  skip: number;
  most: number;
  mostBytes: number;
}

export interface Drawn {
  count: number;
  /** A damaged one has no picture. */
  pages: { number: number; picture?: Encoded }[];
}

/** All that a worker does with a file. */
export const jobs = {
  async text(format: Format, bytes: Uint8Array, { formulas = false, ranges }: TextOptions): Promise<Uint8Array> {
    const [pages, notes] = [[] as PageText[], new Set<string>()];
    const wants = ranges && ((number: number) => ranges.some(([first, last]) => first <= number && number <= last));
    let size = 0;
    for await (const { text, ...page } of format.pages!(bytes, { formulas, wants, note: (note) => notes.add(note) })) {
      size += Buffer.byteLength(text);
      if (size > limits.documentTextBytes)
        throw new ScopeError(
          'limit_exceeded',
          `The document has over ${formatBytes(limits.documentTextBytes)} of text. Split it first.`,
        );
      pages.push({ ...page, bytes: Buffer.from(text) });
    }
    return pack({ format: format.name, pages, notes: [...notes] });
  },

  rewrite: (format: Format, bytes: Uint8Array, text: string) => format.rewrite!(bytes, text),

  unpack: (format: Format, bytes: Uint8Array, name: string) => format.unpack!(bytes, name),

  picture: (format: Format, bytes: Uint8Array, mostBytes: number) => preparePicture(bytes, format.name, mostBytes),

  async draw(format: Format, bytes: Uint8Array, { ranges, skip, most, mostBytes }: DrawOptions): Promise<Drawn> {
    const drawn: Drawn = { count: 0, pages: [] };
    const drawings = await format.draw!(bytes, (count) =>
      pagesIn(ranges, (drawn.count = count)).slice(skip, skip + most),
    );
    for (const { number, pixels } of drawings)
      drawn.pages.push({ number, picture: pixels && (await encode(pixels, mostBytes / drawings.length, true)) });
    return drawn;
  },
};

export type JobName = keyof typeof jobs;
export type ResultOf<Name extends JobName> = Awaited<ReturnType<(typeof jobs)[Name]>>;

export interface JobRequest<Name extends JobName = JobName> {
  job: Name;
  format: string;
  bytes: Uint8Array;
  argument: Parameters<(typeof jobs)[Name]>[2];
}

export type JobReply = ({ result: unknown } | { code: ScopeError['code']; message: string }) & {
  /** Whether the worker should take no more jobs. */
  isSpent: boolean;
};
