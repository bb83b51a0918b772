// Which cells an edited text keeps, changes, adds and removes.
import { invalidRequest, notSupported } from '../../../base/errors.ts';
import { abridge } from '../../../base/text.ts';
import { commonPrefixLength, commonSuffixLength } from '../../diff.ts';
import { withCells, type WantedCell } from './json.ts';
import { bodyOf, parseText, sourceOf, type TextCell } from './lines.ts';
import { parseNotebook, type Cell } from './read.ts';

const cellTypes = ['code', 'markdown', 'raw'];
const howToMark = 'A cell starts with a line such as "--- cell: code ---"; the other types are markdown and raw.';

export async function rewriteNotebook(bytes: Uint8Array, text: string): Promise<Uint8Array> {
  const notebook = parseNotebook(bytes);
  const { preamble, cells, outputs } = parseText(text);
  if (preamble.trim() !== '') throw invalidRequest(`The edit leaves text above the first cell. ${howToMark}`);
  const origins = originsOf(cells, notebook.cells);
  const wanted = cells.map(({ marker, type = '', body }, index): WantedCell => {
    const origin = origins[index];
    const old = origin === undefined ? undefined : notebook.cells[origin];
    if (type !== old?.type && !cellTypes.includes(type))
      throw invalidRequest(
        `"${abridge(marker, 60)}" is no marker. ${howToMark} Put a backslash before it if it is source.`,
      );
    return { origin, type, source: old && bodyOf(old.source) === body ? old.source : sourceOf(body) };
  });
  requireSameOutputs(notebook.cells, wanted, outputs);
  return Buffer.from(await withCells(notebook, withAttachments(notebook.cells, wanted)));
}

/** Text that has moved to another cell takes along the attachments that it refers to. A code cell can hold none. */
function withAttachments(old: readonly Cell[], wanted: readonly WantedCell[]): WantedCell[] {
  const refersTo = (source: string, name: string): boolean =>
    [name, encodeURI(name.toWellFormed())].some((each) => source.includes(`attachment:${each}`));
  const holders = old.filter(({ attachments }) => Object.keys(attachments).length > 0);
  const isUntouched = (cell: Cell): boolean => wanted.some(({ source }) => source === cell.source);
  // Pasted pictures all have one name, so the cells that the edit has changed come first.
  const all = holders
    .toSorted((a, b) => Number(isUntouched(b)) - Number(isUntouched(a)))
    .flatMap(({ attachments }) => Object.entries(attachments));
  return wanted.map((cell) => {
    const was = cell.origin === undefined ? undefined : old[cell.origin];
    const own = was?.attachments ?? {};
    if (cell.type === 'code' && was?.type !== 'code' && Object.keys(own).length > 0)
      throw notSupported(
        `Cell ${cell.origin! + 1} has attachments (${abridge(Object.keys(own).join(', '), 60)}), which a code cell cannot hold. To drop them, also take the number out of its marker, which makes it a new cell.`,
      );
    const gained = all.filter(
      ([name]) => !(name in own) && refersTo(cell.source, name) && !refersTo(was?.source ?? '', name),
    );
    const same = holders.find(({ source }) => source === cell.source)?.attachments;
    return cell.type === 'code' || gained.length === 0
      ? cell
      : { ...cell, attachments: { ...Object.fromEntries(gained), ...same, ...own } };
  });
}

/**
 * The index of the old cell that each one is. Its number says so, but a writer may have repeated a number for a new
 * cell or counted anew, so a source that is unchanged says more.
 */
function originsOf(cells: readonly TextCell[], old: readonly Cell[]): (number | undefined)[] {
  if (cells.length === old.length && cells.every(({ number }, index) => number === index + 1)) return [...old.keys()];
  const bodies = old.map(({ source }) => bodyOf(source));
  const origins: (number | undefined)[] = cells.map(() => undefined);
  const free = new Set(old.keys());
  const claim = (index: number, origin: number): void => {
    if (origins[index] === undefined && free.delete(origin)) origins[index] = origin;
  };
  const numbered = cells.flatMap(({ number, body }, index) => (number ? { index, body, named: number - 1 } : []));
  for (const { index, body, named } of numbered) if (bodies[named] === body) claim(index, named);
  for (const { index, body } of numbered.filter((cell) => origins[cell.index] === undefined && cell.body !== ''))
    claim(index, [...free].find((origin) => bodies[origin] === body) ?? -1);

  const likeness = ({ body, named }: (typeof numbered)[number]): number => {
    const other = bodies[named] ?? '';
    return commonPrefixLength(body, other) + commonSuffixLength(body, other, Math.min(body.length, other.length));
  };
  for (const { index, named } of numbered.toSorted((a, b) => likeness(b) - likeness(a))) claim(index, named);
  return origins;
}

/** Those of a cell that is removed, or is no longer code, go with it, whether or not the edit took their lines too. */
function requireSameOutputs(old: readonly Cell[], wanted: readonly WantedCell[], lines: readonly string[]): void {
  const linesOf = ({ outputs }: Cell): string[] => outputs.split('\n').slice(0, -1);
  const spare = new Map<string, number>();
  for (const line of old.flatMap(linesOf)) spare.set(line, (spare.get(line) ?? 0) + 1);
  const isOld = (line: string): boolean => spare.set(line, (spare.get(line) ?? 0) - 1).get(line)! >= 0;
  const text = lines.map((line) => `${line}\n`).join('');
  const kept = wanted.flatMap(({ origin, type }) =>
    origin !== undefined && type === old[origin]!.type ? old[origin]! : [],
  );
  const isWhole = kept.every(({ outputs }) => text.includes(outputs)) && kept.flatMap(linesOf).length <= lines.length;
  if (isWhole && lines.every(isOld)) return;
  throw notSupported(
    'The edit changes an output (a line that starts with "out>"), and only running the notebook does that. Edit the source alone. To drop a cell\'s outputs, take the number out of its marker, which makes it a new cell.',
  );
}
