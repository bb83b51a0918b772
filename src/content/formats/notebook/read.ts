// Reads nbformat 4, as https://nbformat.readthedocs.io describes it.
import { isUtf8 } from 'node:buffer';
import { stripVTControlCharacters } from 'node:util';
import { notSupported, type ScopeError } from '../../../base/errors.ts';
import { limits } from '../../../base/limits.ts';
import { abridge, parseJsonIfValid, plural } from '../../../base/text.ts';
import type { ReaderOptions } from '../format.ts';
import { bodyOf, markerOf, markOutput } from './lines.ts';

export interface Cell {
  type: string;
  source: string;
  /** As they are shown. */
  outputs: string;
  isShortened: boolean;
  id?: unknown;
  /** By the names that its source refers to them by. */
  attachments: Fields;
}

export interface Notebook {
  /** The file's text, with its byte order mark. */
  json: string;
  cells: Cell[];
  /** From version 4.5 on, each cell must have an id. Before it, none may. */
  hasIds: boolean;
}

type Fields = Record<string, unknown>;

const shownLines = 20;

function unreadable(cause: string): ScopeError {
  return notSupported(
    `This notebook cannot be shown as cells: ${cause}. Pass \`encoding\`: "utf-8" to read or edit it as raw text.`,
  );
}

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

/** The format keeps a text either whole or as a list of its lines. */
function textOf(value: unknown): string | undefined {
  const parts = [value].flat();
  return parts.every((part) => typeof part === 'string') ? parts.join('') : undefined;
}

export function parseNotebook(bytes: Uint8Array): Notebook {
  if (!isUtf8(bytes)) throw unreadable('it is not UTF-8');
  const json = Buffer.from(bytes).toString();
  const parsed = parseJsonIfValid(json.replace(/^\ufeff/, ''));
  if (parsed === undefined) throw unreadable('it is not valid JSON');
  const { cells, nbformat = 4, nbformat_minor: minor } = fieldsOf(parsed);
  if (nbformat !== 4) throw unreadable(`it is nbformat ${abridge(JSON.stringify(nbformat), 20)}, not 4`);
  if (!Array.isArray(cells)) throw unreadable('it has no list of cells');
  return { json, cells: cells.map(cellOf), hasIds: Number(minor) >= 5 };
}

function cellOf(value: unknown, index: number): Cell {
  const { cell_type: type, source: stored, outputs, id, attachments } = fieldsOf(value);
  const source = textOf(stored);
  if (typeof type !== 'string' || !/^\w+$/.test(type) || source === undefined)
    throw unreadable(`cell ${index + 1} has no type or no source`);
  const all = Array.isArray(outputs) ? outputs.map((output) => outputOf(fieldsOf(output))) : [];
  const whole = all
    .map(({ text }) => text.replace(/\n?$/, '\n'))
    .join('')
    .replace(/\n$/, '');
  const shown = shortened(whole).toWellFormed();
  const isShortened = shown.length !== whole.length || all.some(({ isPartial }) => isPartial);
  return {
    type,
    source,
    outputs: all.length > 0 ? markOutput(shown) : '',
    isShortened,
    id,
    attachments: fieldsOf(attachments),
  };
}

function outputOf({ output_type: type, text, data, ename, evalue, traceback }: Fields): {
  text: string;
  isPartial?: boolean;
} {
  if (type === 'stream') return { text: asOnTerminal(textOf(text) ?? '') };
  if (type === 'error') {
    const trace = Array.isArray(traceback) ? traceback.join('\n') : '';
    return { text: asOnTerminal(trace || `${textOf(ename)}: ${textOf(evalue)}`) };
  }
  const forms = fieldsOf(data);
  const shown = ['text/markdown', 'text/plain'].find((form) => textOf(forms[form]) !== undefined);
  const others = Object.keys(forms).filter((form) => form !== shown && form !== 'text/plain');
  const lines = [...(shown ? [textOf(forms[shown])!] : []), ...(others.length > 0 ? [`[${others.join(', ')}]`] : [])];
  return { text: asOnTerminal(lines.join('\n')), isPartial: others.length > 0 };
}

/** Without colours, and with only the last state of a progress bar. */
function asOnTerminal(text: string): string {
  const lines = stripVTControlCharacters(text).split(/[\n\u2028\u2029]/);
  return lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n');
}

/** The start and the end, where an error is. */
function shortened(text: string): string {
  const lines = text.split('\n').map((line) => abridge(line, limits.shownOutputLength / 5));
  const fitting = (from: readonly string[]): number => {
    let room = limits.shownOutputLength / 2;
    return from.slice(0, shownLines / 2).filter((line) => (room -= line.length + 1) >= 0).length;
  };
  const [head, tail] = [fitting(lines), fitting(lines.slice(-shownLines).toReversed())];
  const omitted = lines.length - head - tail;
  if (omitted > 1) lines.splice(head, omitted, `[${plural(omitted, 'line')} left out]`);
  return lines.join('\n');
}

export function notebookText(bytes: Uint8Array, options: ReaderOptions): string {
  const { cells } = parseNotebook(bytes);
  const numbers = cells.flatMap(({ isShortened }, index) => (isShortened ? index + 1 : []));
  if (numbers.length > 0)
    options.note(
      `Outputs are shortened, or their images and other forms only named, in cell ${abridge(numbers.join(', '), 60)}. \`encoding\`: "utf-8" gives the raw JSON.`,
    );
  if (cells.some(({ source }) => source !== '' && bodyOf(source).length > source.length + 1))
    options.note('A line of source that looks like a marker or an output is shown after a backslash.');
  return cells.map(({ type, source, outputs }, index) => markerOf(index + 1, type) + bodyOf(source) + outputs).join('');
}
