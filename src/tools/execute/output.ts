import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { formatBytes } from '../../base/text.ts';

/* oxlint-disable no-control-regex -- these are what is being removed */
const titlesAndLinks = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
const toLineStart = /\x1b\[[01]?G|\x1b\[2K(?![\r\n])/g;
const upward = /\x1b\[(\d*)[AF]/;
const unfinishedEscape = /\x1b(?:\[[\d;?]*|\][^\x07\n]{0,500})?$/;
const rubbedOut = /[^\x08]\x08/g;
const controls = /[\x07\x08\x1b]/g;
/* oxlint-enable no-control-regex */

/** What a terminal would be left showing: no colours, and of a line that was drawn again, the last form. */
export function plainText(raw: string): string {
  if (raw.search(controls) === -1 && !raw.includes('\r')) return raw;
  const lines: string[] = [''];
  const parts = raw.replace(titlesAndLinks, '').replace(toLineStart, '\r').split(upward);
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 1) {
      lines.length = Math.max(0, lines.length - 1 - Number(part || 1));
      lines.push('');
      continue;
    }
    const [first, ...rest] = stripVTControlCharacters(part).split('\n');
    lines[lines.length - 1] += first!;
    for (const line of rest) lines.push(line);
  }
  return lines
    .map((line) => (line.split('\r').findLast(Boolean) ?? '').replace(rubbedOut, '').replace(controls, ''))
    .join('\n');
}

/** Whether `plainText` drops text that no escape sequence has erased, which may be lines that end in a carriage return. */
function hasOverwrittenText(raw: string): boolean {
  // oxlint-disable-next-line no-control-regex -- see above
  return /[^\r\n]\r+[^\r\n\x1b]/.test(raw);
}

/** Keeps the start and the end of a stream: a build says what it is doing first, and how it failed last. */
export class HeadAndTail {
  readonly #decoder = new StringDecoder();
  #head = '';
  #tail = '';
  #dropped = 0;
  /** Of what `take` gave last. */
  wasOverwritten = false;

  constructor(private readonly room: number) {}

  /** Gives the text that the chunk adds. */
  add(chunk: Buffer): string {
    const text = this.#decoder.write(chunk);
    if (this.#head.length < this.room / 2) this.#head += text;
    else this.#tail += text;
    if (this.#tail.length > this.room) this.#trim();
    return text;
  }

  /** The last characters, as they came. */
  last(length: number): string {
    return this.#tail.length >= length ? this.#tail.slice(-length) : (this.#head + this.#tail).slice(-length);
  }

  peek(): string {
    this.#trim();
    if (this.#dropped === 0) return plainText(this.#head + this.#tail);
    return `${plainText(this.#head)}\n[${formatBytes(this.#dropped)} of output were not kept]\n${plainText(this.#tail)}`;
  }

  /** What has come since the last time. Half an escape sequence waits for its other half. */
  take(): string {
    const rest = unfinishedEscape.exec((this.#tail || this.#head).slice(-600))?.[0] ?? '';
    if (rest && this.#tail) this.#tail = this.#tail.slice(0, -rest.length);
    else if (rest) this.#head = this.#head.slice(0, -rest.length);
    const text = this.peek();
    this.wasOverwritten = hasOverwrittenText(this.#head + this.#tail);
    [this.#head, this.#tail, this.#dropped] = [rest, '', 0];
    return text;
  }

  #trim(): void {
    const excess = this.#tail.length - this.room / 2;
    if (excess <= 0) return;
    this.#dropped += excess;
    this.#tail = this.#tail.slice(excess);
  }
}
