import { limits } from '../limits.ts';
import { lineNumberAt } from './lines.ts';

const lineWidth = 200;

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
  // Only the stretch that differs is split into lines, so a small edit of a large file stays cheap.
  const prefix = commonPrefixLength(before, after);
  let start = prefix;
  for (let count = 0; count <= context && start > 0; count++) start = before.lastIndexOf('\n', start - 1);
  start = start > 0 ? start + 1 : 0;
  let end = before.length - commonSuffixLength(before, after, Math.min(before.length, after.length) - prefix);
  for (let count = 0; count <= context; count++) end = before.indexOf('\n', end) + 1 || before.length;

  const { structuredPatch } = await import('diff');
  const stretches = [before.slice(start, end), after.slice(start, after.length - (before.length - end))] as const;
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
