import { endOfLine } from '../../content/lines.ts';
import type { Candidate, Excerpt } from './candidate.ts';

/** An excerpt as a byte string: one character for each byte of UTF-8, which is as fast to make as a copy. */
export interface ByteText {
  candidate: Candidate;
  text: string;
  firstLine: number;
  page: number | undefined;
  label: string | undefined;
  origin: Excerpt['origin'];
}

export function toByteText(candidate: Candidate, excerpt: Excerpt, length?: number): ByteText {
  const { bytes, firstLine, page, label, origin } = excerpt;
  return { candidate, text: bytes.toString('latin1', 0, length), firstLine, page, label, origin };
}

/** Makes the function that gives the line of an offset. Offsets that come in order cost one pass over their chunk. */
export function lineNumbering(): (chunk: ByteText, at: number) => number {
  let current: ByteText | undefined;
  let [start, line] = [0, 0];
  return (chunk, at) => {
    if (chunk !== current || at < start) [current, start, line] = [chunk, 0, chunk.firstLine];
    for (let end; (end = endOfLine(chunk.text, start)) < at; line++) start = end + 1;
    return line;
  };
}
