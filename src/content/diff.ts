import { limits } from '../base/limits.ts';
import { lineNumberAt } from './lines.ts';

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

function commonSuffixLength(a: string, b: string, most: number): number {
  let length = 0;
  const piece = (text: string, step: number): string => text.slice(text.length - length - step, text.length - length);
  for (let step = 65_536; step >= 1; step /= 16) {
    while (length + step <= most && piece(a, step) === piece(b, step)) length += step;
  }
  return length;
}

/** A unified diff, with long lines cut to the part that differs. Empty for equal texts. */
export async function compactDiff(name: string, before: string, after: string, context = 2): Promise<string> {
  if (before === after) return '';
  const { start, stretches } = differingStretch(before, after, context);
  const { structuredPatch } = await import('diff');
  const patch = structuredPatch('', '', ...stretches, '', '', { context, maxEditLength: limits.diffLines });
  const heading = `--- ${name}\n+++ ${name}\n`;
  if (!patch) return `${heading}(over ${limits.diffLines} lines differ)\n`;
  const skipped = lineNumberAt(before, start) - 1;
  const range = (first: number, count: number): string => `${first + skipped - (count === 0 ? 1 : 0)},${count}`;
  const hunks = patch.hunks.map((hunk) =>
    [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...narrowed(hunk.lines),
    ].join('\n'),
  );
  return `${heading}${hunks.join('\n')}\n`;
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
