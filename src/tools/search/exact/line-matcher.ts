import { createContext, Script } from 'node:vm';
import { fastPath } from '../../../base/fast-path.ts';
import { lazy } from '../../../base/lazy.ts';
import { KiB, MiB } from '../../../base/limits.ts';
import { endOfLine, startOfLine } from '../../../content/lines.ts';
import { holdsOddCase } from '../../../content/odd-cases.ts';
import { lookAheadBytes } from '../../../content/outline/shapes.ts';
import { toByteText, type ByteText } from '../byte-text.ts';
import type { Candidate, Excerpt } from '../candidate.ts';
import type { Pattern } from './pattern.ts';
import type { Ripgrep } from './ripgrep.ts';

/** A matching line, by its offsets in a chunk. `end` is at its line feed, and `at` where the match starts. */
export interface Hit {
  chunk: ByteText;
  start: number;
  end: number;
  at: number;
}

/** What the taker of hits wants of them. */
export interface Needs {
  /** About how many hits it will take. */
  wanted: number;
  /** Whether one hit of a file is enough. */
  firstOfFile: boolean;
  needsContext: boolean;
}

/** Text that is held for long outlives V8's young generation, but each batch for ripgrep costs a process. */
const mostHeldBytes = { here: 2 * MiB, forRipgrep: 16 * MiB };
const mostSuspects = 50_000;
const fewestForRipgrep = 200;
const mostPlainSuspects = 16;
/** JavaScript's engine backtracks and ripgrep's does not, so ripgrep takes over after this long. */
const backtrackingMs = 25;
/** Bytes that a regex which does not backtrack gets through in a millisecond, at the least. */
const scannedPerMs = 256 * KiB;

const timed = lazy(() => ({ script: new Script('action()'), context: createContext({}) }));

/** Runs `action`, and says whether it ended in time. Only `vm` can interrupt a regex. */
function endsWithin(timeout: number, action: () => void): boolean {
  const { script, context } = timed();
  try {
    context.action = action;
    script.runInContext(context, { timeout });
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  } finally {
    context.action = undefined;
  }
}

/** A line without its ending, if it is ASCII and holds no other CR. */
function asciiLineOf({ chunk: { text }, start, end }: Hit): string | undefined {
  const line = text.slice(start, end > start && text[end - 1] === '\r' ? end - 1 : end);
  return line.includes('\r') || Buffer.byteLength(line) > line.length ? undefined : line;
}

/**
 * Finds the matching lines in text that was read through the guard. Lines that hold a required literal are suspects.
 * They are decided in batches: here where that is sure to agree with ripgrep, and otherwise by ripgrep itself.
 */
export class LineMatcher {
  #suspects: Hit[] = [];
  /** How many suspects to collect before deciding them. */
  #batch: number;
  #weight = 0;
  #heldBytes = 0;
  #hasAsked = false;
  #suspectsPerHit = 1;
  #asciiLine: RegExp | undefined;

  constructor(
    private readonly pattern: Pattern,
    private readonly ripgrep: Ripgrep,
    private readonly needs: Needs,
  ) {
    this.#batch = needs.wanted;
    this.#asciiLine = pattern.finder && pattern.asciiLine;
  }

  get isFull(): boolean {
    const most =
      this.pattern.plain || (this.#asciiLine && !this.#hasAsked) ? mostHeldBytes.here : mostHeldBytes.forRipgrep;
    // A plain pattern's suspects need no deciding, and the sooner they are taken, the less is read in vain.
    return (
      this.#weight >= (this.pattern.plain ? Math.min(this.#batch, mostPlainSuspects) : this.#batch) ||
      this.#heldBytes >= most
    );
  }

  /** For a jump, after which only a few hits are wanted. */
  startOver(): void {
    this.#hasAsked = false;
    const decidesHere = this.pattern.plain || this.#asciiLine;
    this.#batch = Math.max(this.needs.wanted * this.#suspectsPerHit, decidesHere ? 0 : fewestForRipgrep);
  }

  /** Says whether the rest of the file is still of interest. */
  add(candidate: Candidate, excerpt: Excerpt): boolean {
    const { finder, plain, folds } = this.pattern;
    const length = this.#usefulLength(excerpt.bytes);
    if (length === 0) return true;
    const chunk = toByteText(candidate, excerpt, length);
    const { text } = chunk;
    const before = this.#suspects.length;
    if (finder) {
      const isOdd = folds && holdsOddCase(excerpt.bytes);
      const [literal, checks = []] = [finder(isOdd), this.pattern.checks?.(isOdd)];
      literal.lastIndex = 0;
      for (let found; (found = literal.exec(text));) {
        const { index: at } = found;
        const end = endOfLine(text, at);
        // Backwards through a long line, a buffer is searched many times faster than a string.
        const start = text.length > MiB && at > 0 ? excerpt.bytes.lastIndexOf(10, at - 1) + 1 : startOfLine(text, at);
        literal.lastIndex = end + 1;
        // A suspect keeps its whole chunk alive until it is decided.
        if (checks.some((check) => text.slice(start, end).search(check) === -1)) continue;
        this.#suspects.push({ chunk, start, end, at });
        this.#weight++;
        if (plain && this.needs.firstOfFile) break;
      }
    } else if (text !== '') {
      // With no literal to go by, the whole chunk is one suspect.
      this.#suspects.push({ chunk, start: 0, end: text.length - Number(text.endsWith('\n')), at: 0 });
      this.#weight += text.length / KiB;
    }
    if (this.#suspects.length === before) return true;
    this.#heldBytes += text.length;
    return !(plain && this.needs.firstOfFile);
  }

  /** Making and holding a string costs more than a look at the bytes, and only a title needs what follows the last match. */
  #usefulLength(bytes: Buffer): number {
    const { needle } = this.pattern;
    if (!needle) return bytes.length;
    const last = bytes.lastIndexOf(needle);
    if (last === -1) return 0;
    return (!this.needs.needsContext && bytes.indexOf(10, last + lookAheadBytes) + 1) || bytes.length;
  }

  /** The matches among what was added since the last call, in order. */
  async take(): Promise<Hit[]> {
    const suspects = this.#suspects;
    [this.#suspects, this.#weight, this.#heldBytes] = [[], 0, 0];
    if (this.pattern.plain || suspects.length === 0) return suspects;
    const verdicts = (this.#asciiLine && fastPath('regex-in-process', () => this.#decideHere(suspects))) ?? [];
    const doubtful = suspects.filter((_, index) => verdicts[index] === undefined);
    const asked = doubtful.length === 0 ? [] : await this.#askRipgrep(doubtful);
    let next = 0;
    const hits = suspects.flatMap((suspect, index) => {
      const column = verdicts[index];
      return column === undefined ? asked[next++]! : column === -1 ? [] : { ...suspect, at: suspect.start + column };
    });
    this.#suspectsPerHit = Math.ceil(suspects.length / (hits.length + 1));
    // Each question costs a process, so the fewer suspects match, the more are gathered for the next.
    const growth = this.#hasAsked ? Math.max(4, this.#batch / (hits.length + 1)) : 4;
    this.#batch = Math.min(mostSuspects, this.#batch * growth);
    return hits;
  }

  /** For each suspect, where in its line it matches: -1 for nowhere, and nothing if only ripgrep can say. */
  #decideHere(suspects: readonly Hit[]): (number | undefined)[] {
    const regex = this.#asciiLine!;
    const verdicts: (number | undefined)[] = [];
    const lines = suspects.map(asciiLineOf);
    const decide = (): void => {
      for (const line of lines) verdicts.push(line?.search(regex));
    };
    const bytes = lines.reduce((sum, line) => sum + (line?.length ?? 0), 0);
    const linearMs = Math.ceil(lines.length / 500 + bytes / scannedPerMs);
    if (!endsWithin(backtrackingMs + linearMs, decide)) this.#asciiLine = undefined;
    return verdicts;
  }

  /** For each suspect, its matching lines. */
  async #askRipgrep(suspects: readonly Hit[]): Promise<Hit[][]> {
    this.#hasAsked = true;
    const texts = suspects.map(({ chunk: { text }, start, end }) => {
      // A CR that ends the file must not become part of a CRLF.
      const ending = end === text.length && text.endsWith('\r') ? '\r\n' : '\n';
      return text.slice(start, end) + ending;
    });
    const offsets = await this.ripgrep.matchesIn(Buffer.from(texts.join(''), 'latin1'));
    let [next, passed] = [0, 0];
    return suspects.map(({ chunk, start, end }, index) => {
      const hits: Hit[] = [];
      const { length } = texts[index]!;
      for (; offsets[next]! < passed + length; next++) {
        const at = Math.min(end, start + offsets[next]! - passed);
        hits.push({ chunk, start: startOfLine(chunk.text, at), end: endOfLine(chunk.text, at), at });
      }
      passed += length;
      return hits;
    });
  }
}
