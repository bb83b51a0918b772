import type { Budget } from '../../base/budget.ts';
import { limits } from '../../base/limits.ts';
import type { Guard } from '../../guard/guard.ts';

export type Mode = 'literal' | 'regex' | 'ranked' | 'filename';

export interface Result {
  path: string;
  /** In a document, `line` counts from the top of this page. */
  page?: number;
  line?: number;
  snippet?: string;
  before?: string[];
  after?: string[];
  count?: number;
  title?: string;
  score?: number;
}

export interface Found {
  mode: Mode;
  results: Result[];
  /** The best passages, beside the literal matches of several words. */
  related?: Result[];
  total?: { lines?: number; files: number; at_least?: boolean };
}

/** A line of a byte string as text. A long one is cut to a window around `at`, in whole characters. */
export function showLine(bytes: string, start: number, lineEnd: number, at = start): string {
  const end = lineEnd > start && bytes[lineEnd - 1] === '\r' ? lineEnd - 1 : lineEnd;
  let from = Math.max(start, Math.min(at - limits.shownLineBytes / 3, end - limits.shownLineBytes));
  let to = Math.min(end, from + limits.shownLineBytes);
  const continues = (offset: number): boolean => (bytes.charCodeAt(offset) & 0xc0) === 0x80;
  for (let step = 0; step < 3 && from > start && continues(from); step++) from++;
  for (let step = 0; step < 3 && to < end && continues(to); step++) to--;
  const window = bytes.slice(from, to);
  const text = /[\x80-\xff]/.test(window) ? Buffer.from(window, 'latin1').toString() : window;
  return `${from > start ? '…' : ''}${text}${to < end ? '…' : ''}`;
}

/** The results of one reply, within its limit and its bytes. */
export class ResultPage {
  readonly results: Result[] = [];
  lostContext = false;

  constructor(
    private readonly guard: Guard,
    readonly budget: Budget,
  ) {}

  /** Says whether the result fits. The first always does, if need be without its outer context. */
  add(result: Result): boolean {
    if (this.budget.isFull) return false;
    while (this.results.length === 0 && this.#bytesOf(result) > this.budget.bytes) {
      const { before = [], after = [] } = result;
      if ((before.length > after.length ? before.shift() : after.pop()) === undefined) break;
      this.lostContext = true;
    }
    if (!this.budget.admit(this.#bytesOf(result))) return false;
    this.results.push(result);
    return true;
  }

  /** Whether even the first result is too large. */
  get isOverfull(): boolean {
    return this.budget.bytes < 0;
  }

  /** No less than its text will take. */
  #bytesOf({ path, page, snippet = '', title = '', before, after }: Result): number {
    const last = this.results.at(-1);
    const lines = before || after ? [...(before ?? []), snippet, ...(after ?? [])].join('\n') : snippet;
    let count = 1;
    for (let at = lines.indexOf('\n'); at !== -1; at = lines.indexOf('\n', at + 1)) count++;
    const sharesHeading = last?.path === path && last.page === page && last.score === undefined;
    const heading = sharesHeading ? 0 : Buffer.byteLength(this.guard.show(path)) + 24;
    const titled = sharesHeading && (last.title ?? '') === title ? 0 : Buffer.byteLength(title) + 14;
    return heading + titled + Buffer.byteLength(lines) + count * 14;
  }
}

export function sharesLines(a: Result, b: Result): boolean {
  const endOf = ({ line, snippet }: Result): number => line! + snippet!.split('\n').length;
  return a.path === b.path && a.page === b.page && a.line! < endOf(b) && b.line! < endOf(a);
}
