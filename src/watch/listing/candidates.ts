import type { Glob } from '../../policy/glob.ts';
import { firstIndex, nameOf, type Entry } from '../snapshot.ts';

/** The names of a list of entries as one text, each between slashes, and where each starts. */
interface NameText {
  text: string;
  starts: number[];
}

const nameTexts = new WeakMap<readonly Entry[], NameText>();

function nameTextOf(entries: readonly Entry[]): NameText {
  let known = nameTexts.get(entries);
  if (!known) {
    const names = entries.map((entry) => entry.name);
    const starts = [0];
    for (const name of names) starts.push(starts.at(-1)! + name.length + 1);
    nameTexts.set(entries, (known = { text: `/${names.join('/')}/`, starts }));
  }
  return known;
}

/** A regex that finds, in a `NameText`, the longest fixed part of the glob's last name. Nothing if it has none. */
function requiredPart(written: string, glob: Glob): RegExp | undefined {
  const choices = /\{[\w.-]*(?:,[\w.-]*)+\}/g;
  const isPlain =
    !/[\\"{}[\]]/.test(written.replace(choices, '').replace(/\[[!^]?[\w.-]+\]/g, '')) && !written.includes('..');
  if (glob.negated || !isPlain) return undefined;
  const parts = `/${nameOf(written)}/`.match(/\[.*?\]|(?:[\w./\u0080-\uffff-]|\{.*?\})+/g)!;
  const longest = parts.filter((part) => part[0] !== '[').reduce((a, b) => (b.length > a.length ? b : a));
  if (longest.replace(/\/|\{(?:.*,)?(?:,.*)?\}/g, '') === '') return undefined;
  const source = longest
    .replaceAll('.', '\\.')
    .replace(/[{,}]/g, (sign) => ({ '{': '(?:', ',': '|', '}': ')' })[sign]!);
  return new RegExp(source, 'g');
}

/**
 * The entries of a range that could match a glob. One search through all their names takes a small part of the time
 * of a test for each, and leaves few to be tested.
 */
export function* candidates(
  entries: readonly Entry[],
  [start, end]: [number, number],
  written: string,
  glob: Glob,
): Generator<Entry> {
  const required = requiredPart(written, glob);
  if (!required) {
    for (let index = start; index < end; index++) yield entries[index]!;
    return;
  }
  const { text, starts } = nameTextOf(entries);
  const range = text.slice(0, starts[end]! + 1);
  for (let index = start; index < end; index++) {
    required.lastIndex = starts[index]!;
    const found = required.exec(range);
    if (!found) return;
    if (found.index >= starts[index + 1]!) index = firstIndex(starts, (each) => each > found.index) - 1;
    yield entries[index]!;
  }
}
