// The text of a notebook: a marker line for each cell, then its source, then its outputs, each line of which is marked.

/** However it is filled in, so that a slip in one is refused and does not merge two cells. */
const markerLine = /^--- cell\b.* ---\r?$/;
const outputLine = /^out>(?: |\r?$)/;
export const generatedLine = /^(?:--- cell\b.* ---|out>(?: .*)?)$/gm;

export interface TextCell {
  marker: string;
  number?: number;
  type?: string;
  /** Its source as it is shown, with an ending after each line. */
  body: string;
}

export function markerOf(number: number, type: string): string {
  return `--- cell ${number}: ${type} ---\n`;
}

export function markOutput(text: string): string {
  return text
    .split('\n')
    .map((line) => (line === '' ? 'out>\n' : `out> ${line}\n`))
    .join('');
}

function looksGenerated(line: string): boolean {
  const bare = line.replace(/^\\+/, '');
  return markerLine.test(bare) || outputLine.test(bare);
}

/** A line of source that looks like a marker or an output is shown after one more backslash. */
export function bodyOf(source: string): string {
  const lines = source === '' ? [] : source.toWellFormed().split('\n');
  return lines.map((line) => `${looksGenerated(line) ? '\\' : ''}${line}\n`).join('');
}

export function sourceOf(body: string): string {
  const lines = body.replace(/\r?\n$/, '').split('\n');
  return lines.map((line) => (looksGenerated(line) ? line.slice(1) : line)).join('\n');
}

/** Outputs are kept apart: they belong to the cell that made them, wherever an edit has left their lines. */
export function parseText(text: string): { preamble: string; cells: TextCell[]; outputs: string[] } {
  const preamble = { body: '' };
  const [cells, outputs]: [TextCell[], string[]] = [[], []];
  for (const line of text === '' ? [] : text.replace(/\n$/, '').split('\n')) {
    if (markerLine.test(line)) {
      const [, number, type] = /^--- cell(?: (\d+)| new)?:? (\w+) ---/.exec(line) ?? [];
      cells.push({ marker: line, number: number === undefined ? undefined : Number(number), type, body: '' });
    } else if (outputLine.test(line)) outputs.push(line.replace(/\r$/, ''));
    else (cells.at(-1) ?? preamble).body += `${line}\n`;
  }
  return { preamble: preamble.body, cells, outputs };
}

/** Each cell's type and source. */
export function withoutDerived(text: string): string {
  const { preamble, cells } = parseText(text);
  return preamble.trim() + cells.map(({ type, body }) => `--- cell: ${type} ---\n${sourceOf(body)}\n`).join('');
}
