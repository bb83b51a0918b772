import type { structuredPatch } from 'diff';
import { limits } from '../base/limits.ts';
import { lineNumberAt } from './lines.ts';

export interface Span {
  start: number;
  end: number;
}

/** A span of an old text, and the span of the new text that has taken its place. */
export interface ChangedSpan {
  before: Span;
  after: Span;
}

interface DiffOptions {
  context?: number;
  /** In order, the only places where the texts may differ. */
  changes?: readonly ChangedSpan[];
  /** For texts that are a file's code units. */
  toText?(units: string): string;
  /** The milliseconds in which to compare so many characters. */
  timeoutFor?(length: number): number;
}

/** Gives a unified diff, with long lines cut to the part that differs. It is empty for equal texts. */
type Differ = (name: string, before: string, after: string, options: DiffOptions) => string;

const lineWidth = 200;
/** The most that is taken of the unchanged text on either side, however long its lines. */
const contextLength = 8192;

/** How many characters two texts share at their start. Comparing slices is far quicker than characters. */
export function commonPrefixLength(a: string, b: string): number {
  const most = Math.min(a.length, b.length);
  let length = 0;
  for (let step = 65_536; step >= 1; step /= 16) {
    while (length + step <= most && a.slice(length, length + step) === b.slice(length, length + step)) length += step;
  }
  return length;
}

export function commonSuffixLength(a: string, b: string, most: number): number {
  let length = 0;
  const piece = (text: string, step: number): string => text.slice(text.length - length - step, text.length - length);
  for (let step = 65_536; step >= 1; step /= 16) {
    while (length + step <= most && piece(a, step) === piece(b, step)) length += step;
  }
  return length;
}

export async function loadDiffer(): Promise<Differ> {
  const library = await import('diff');
  return (...args) => unifiedDiff(library.structuredPatch, ...args);
}

export async function compactDiff(name: string, before: string, after: string, context = 2): Promise<string> {
  return (await loadDiffer())(name, before, after, { context });
}

function unifiedDiff(compare: typeof structuredPatch, ...[name, before, after, options]: Parameters<Differ>): string {
  if (before === after) return '';
  const whole = { before: { start: 0, end: before.length }, after: { start: 0, end: after.length } };
  const { context = 2, changes = [whole] } = options;
  const [oldLineAt, newLineAt] = [lineCounter(before), lineCounter(after)];
  const heading = `--- ${name}\n+++ ${name}\n`;
  const lines: string[] = [];
  let maxEditLength = limits.diffLines;
  for (const run of runsOf(before, after, changes, context)) {
    const units = [before.slice(run.before.start, run.before.end), after.slice(run.after.start, run.after.end)];
    const [oldText, newText] = units.map((each) => options.toText?.(each) ?? each) as [string, string];
    const { start, stretches } = differingStretch(oldText, newText, context);
    const timeout = options.timeoutFor?.(stretches[0].length + stretches[1].length);
    const patch = compare('', '', ...stretches, '', '', { context, maxEditLength, timeout });
    if (!patch) return `${heading}(over ${limits.diffLines} lines differ)\n`;
    const skipped = lineNumberAt(oldText, start) - 2;
    const range = (first: number, count: number): string => `${first + skipped - (count === 0 ? 1 : 0)},${count}`;
    const [oldLine, newLine] = [oldLineAt(run.before.start), newLineAt(run.after.start)];
    for (const { oldStart, oldLines, newStart, newLines, lines: body } of patch.hunks) {
      lines.push(`@@ -${range(oldLine + oldStart, oldLines)} +${range(newLine + newStart, newLines)} @@`);
      lines.push(...narrowed(body));
      maxEditLength -= body.filter((line) => /^[+-]/.test(line)).length;
    }
  }
  return lines.length === 0 ? '' : `${heading}${lines.join('\n')}\n`;
}

/** Gives the lines of offsets that rise. */
function lineCounter(text: string): (offset: number) => number {
  let [counted, line] = [0, 1];
  return (offset) => {
    line += lineNumberAt(text.slice(counted, offset), Infinity) - 1;
    counted = offset;
    return line;
  };
}

/** The changes with the lines around them, joined where those meet. Each is compared alone, and what lies between is not. */
function runsOf(before: string, after: string, changes: readonly ChangedSpan[], context: number): ChangedSpan[] {
  // More than the context, since a change among repeated lines may be shown a little further on.
  const [linesAround, unitsAround] = [context + 8, 5 * contextLength];
  const runs: ChangedSpan[] = [];
  for (const change of changes) {
    const [old, now] = [
      before.slice(change.before.start, change.before.end),
      after.slice(change.after.start, change.after.end),
    ];
    if (old === now) continue;
    const prefix = commonPrefixLength(old, now);
    const suffix = commonSuffixLength(old, now, Math.min(old.length, now.length) - prefix);
    const [start, end] = [change.before.start + prefix, change.before.end - suffix];
    const lead = lengthOfLastLines(before.slice(Math.max(0, start - unitsAround), start), linesAround);
    const trail = lengthOfFirstLines(before.slice(end, end + unitsAround), linesAround);
    const around = (span: Span): Span => ({ start: span.start + prefix - lead, end: span.end - suffix + trail });
    const [run, last] = [{ before: around(change.before), after: around(change.after) }, runs.at(-1)];
    if (last && run.before.start <= last.before.end)
      [last.before.end, last.after.end] = [run.before.end, run.after.end];
    else runs.push(run);
  }
  return runs;
}

function lengthOfFirstLines(text: string, count: number): number {
  let length = 0;
  for (let left = count; left > 0; left--) length = text.indexOf('\n', length) + 1 || text.length;
  return length;
}

function lengthOfLastLines(text: string, count: number): number {
  let feed = text.length;
  for (let left = count; left > 0 && feed !== -1; left--) feed = feed === 0 ? -1 : text.lastIndexOf('\n', feed - 1);
  return text.length - feed - 1;
}

/** The lines that differ, and their context. Only these are compared, so a small edit of a large file stays cheap. */
function differingStretch(
  before: string,
  after: string,
  context: number,
): { start: number; stretches: [string, string] } {
  const prefix = commonPrefixLength(before, after);
  const suffix = commonSuffixLength(before, after, Math.min(before.length, after.length) - prefix);
  const head = before.slice(Math.max(0, prefix - contextLength), prefix).split('\n');
  const tail = before.slice(before.length - suffix, before.length - suffix + contextLength).split(/(?<=\n)/);
  const [lead, trail] = [head.slice(-context - 1).join('\n'), tail.slice(0, context + 1).join('')];
  const opening = lead.length === contextLength && prefix > contextLength ? '…' : '';
  const closing = trail.length === contextLength && suffix > contextLength ? '…\n' : '';
  const stretchOf = (text: string): string =>
    opening + lead + text.slice(prefix, text.length - suffix) + trail + closing;
  return { start: prefix - lead.length, stretches: [stretchOf(before), stretchOf(after)] };
}

function narrowed(lines: readonly string[]): string[] {
  const [removed = '', added = ''] = ['-', '+'].map((sign) =>
    lines.find((line) => line.startsWith(sign) && line.length > lineWidth)?.slice(1),
  );
  const from = Math.max(0, commonPrefixLength(removed, added) - lineWidth / 4);
  return lines.map((line) => {
    if (line.length <= lineWidth) return line.replace(/\r$/, '');
    const start = 1 + (line.startsWith(' ') || from >= line.length ? 0 : from);
    return `${line[0]}${start > 1 ? '…' : ''}${line.slice(start, start + lineWidth).toWellFormed()}${start + lineWidth < line.length ? '…' : ''}`;
  });
}
