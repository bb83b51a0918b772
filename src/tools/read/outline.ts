import { Budget } from '../../base/budget.ts';
import { toScopeError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import type { Definition } from '../../content/outline/definition.ts';
import type { Call } from '../tool.ts';
import { mapFolder } from './folder-map.ts';
import { headingBytes, type FileResult, type Options, type Readings, type Wanted } from './read-files.ts';
import { outlineOf, showDefinition } from './outlined.ts';

/** The outline of each file, from the line that is wanted on, and the map of each folder. */
export async function readOutlines(
  call: Call<unknown>,
  wanted: readonly Wanted[],
  options: Options,
): Promise<Readings> {
  const now = wanted.slice(0, Math.max(1, Math.floor(options.budget / (3 * headingBytes))));
  const readings: Readings = { files: [], media: [], unfinished: [] };
  let left = options.budget;
  for (const [at, each] of now.entries()) {
    const room = left / (now.length - at) - headingBytes - Buffer.byteLength(each.typed);
    const file = await readOutline(call, each, options, room, readings.unfinished).catch((thrown): FileResult => {
      options.signal.throwIfAborted();
      return { path: each.typed, error: toScopeError(thrown) };
    });
    left -= headingBytes + Buffer.byteLength(each.typed + (file.content ?? file.error!.message));
    readings.files.push(file);
  }
  readings.unfinished.push(...wanted.slice(now.length));
  return readings;
}

async function readOutline(
  call: Call<unknown>,
  { typed, from, version, rangeLeft }: Wanted,
  options: Options,
  room: number,
  unfinished: Wanted[],
): Promise<FileResult> {
  if (call.guard.probe((silent) => silent.listable(typed).stat())?.isDirectory())
    return mapFolder(call, typed, options, room);
  const { file, outline } = await outlineOf(call.guard, typed, options, version);
  const start = Number(from) < 0 ? outline.lines + Number(from) + 1 : Number(from);
  const end = start + Math.min(rangeLeft ?? Infinity, version ? Infinity : (options.limit ?? Infinity));
  const definitions = outline.definitions.filter(({ first }) => first >= start && first < end);

  const bytesOf = (each: Definition, isBrief = false): number => Buffer.byteLength(showDefinition(each, isBrief));
  const isBrief = definitions.reduce((sum, each) => sum + bytesOf(each), 0) > room;
  const budget = new Budget(room);
  const cutAt = definitions.findIndex((each) => !budget.admit(bytesOf(each, isBrief)));
  if (cutAt !== -1) {
    // Minified code may have them all on one line, which no later page could get past.
    const next = Math.max(definitions[cutAt]!.first, definitions[0]!.first + 1);
    unfinished.push({ typed, from: next, version: file.metadata!.version, rangeLeft: end - next });
  }
  const notes = [
    `Outline of ${plural(outline.lines, 'line')}${definitions.length === 0 ? ': no definitions or headings' : ''}.`,
    isBrief && 'Names only, to fit; a range of lines (path:FROM-TO) has signatures.',
    outline.firstError && `The parser could not read line ${outline.firstError}, so parts go by indentation.`,
  ];
  const shown = cutAt === -1 ? definitions : definitions.slice(0, cutAt);
  return {
    path: file.path,
    content: shown.map((each) => showDefinition(each, isBrief)).join(''),
    more: cutAt !== -1,
    total_lines: outline.lines,
    note: notes.filter(Boolean).join(' '),
    metadata: file.metadata,
  };
}
