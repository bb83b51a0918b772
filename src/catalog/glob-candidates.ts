import { firstIndex, rangeBelow, type Entry } from '../base/entries.ts';
import { isAtOrBelow, nameOf } from '../base/relative-paths.ts';
import type { Glob } from '../policy/glob.ts';
import { composed } from '../policy/names.ts';

type Range = [start: number, end: number];

/** The names of a list of entries as one text, each between slashes, and where each starts. */
interface NameText {
  text: string;
  starts: Uint32Array;
}

const nameTexts = new WeakMap<readonly Entry[], NameText>();

function nameTextOf(entries: readonly Entry[]): NameText {
  let known = nameTexts.get(entries);
  if (!known) {
    const names = entries.map((entry) => entry.name);
    const starts = new Uint32Array(names.length + 1);
    names.forEach((name, at) => (starts[at + 1] = starts[at]! + name.length + 1));
    nameTexts.set(entries, (known = { text: `/${names.join('/')}/`, starts }));
  }
  return known;
}

/** Whether a glob keeps to the syntax whose fixed parts are easy to tell. */
function isPlain({ text, negated }: Glob): boolean {
  const rest = text.replace(/\{[\w.-]*(?:,[\w.-]*)+\}|\[[!^]?[\w.-]+\]/g, '');
  return !negated && !/[\\"{}[\]]|[?@!]\(/.test(rest) && !text.includes('..');
}

/** The source of a regex for the longest fixed part of one name of a plain glob, with a slash for each end of the name. */
function requiredPart(name: string): string | undefined {
  const parts = `/${name}/`.match(/\[.*?\]|(?:[\w./-]|\{.*?\})+/g)!;
  const longest = parts.filter((part) => part[0] !== '[').reduce((a, b) => (b.length > a.length ? b : a));
  if (longest.replace(/\/|\{(?:[^}]*,)?(?:,[^}]*)?\}/g, '') === '') return undefined;
  return longest.replaceAll('.', '\\.').replace(/[{,}]/g, (sign) => ({ '{': '(?:', ',': '|', '}': ')' })[sign]!);
}

/** The plain names at the start of a glob, at or below which all its matches lie. */
export function fixedStartOf(glob: Glob | undefined): string {
  if (!glob || glob.negated || !glob.text.includes('/')) return '';
  const names = glob.text.split('/').filter((name) => name !== '' && name !== '.');
  const end = names.findIndex((name) => /[*?[{(\\"]/.test(name));
  return names.slice(0, end === -1 ? undefined : end).join('/');
}

/** False only if a glob can match nothing at or below a path. */
export function mayMatchIn(glob: Glob | undefined, path: string): boolean {
  const fixed = fixedStartOf(glob);
  return fixed === '' || isAtOrBelow(fixed, composed(path)) || isAtOrBelow(composed(path), fixed);
}

/** Passes the name of all that a glob matches, in any case, and few others. Nothing if the glob says too little of names. */
export function nameFilterOf(glob: Glob): RegExp | undefined {
  const source = isPlain(glob) ? requiredPart(nameOf(glob.text)) : undefined;
  return source === undefined ? undefined : new RegExp(source.replace(/^\//, '^').replace(/\/$/, '$'), 'i');
}

/** The indexes in a range of the entries whose names could match one name of a glob. */
function* named(entries: readonly Entry[], [start, end]: Range, required: RegExp): Generator<number> {
  const { text, starts } = nameTextOf(entries);
  const upToEnd = text.slice(0, starts[end]! + 1);
  for (let index = start; index < end; index++) {
    required.lastIndex = starts[index]!;
    const found = required.exec(upToEnd);
    if (!found) return;
    if (found.index >= starts[index + 1]!) index = firstIndex(starts, (each) => each > found.index) - 1;
    yield index;
  }
}

/** The parts of a range that lie at or below an entry with one fixed name. */
function* rangesUnder(entries: readonly Entry[], [start, end]: Range, name: string): Generator<Range> {
  let reached = start;
  for (const index of named(entries, [0, end], new RegExp(requiredPart(name)!, 'g'))) {
    const { type, path } = entries[index]!;
    const until = Math.min(end, type === 'directory' ? rangeBelow(entries, path)[1] : index + 1);
    if (until > reached) yield [Math.max(reached, index), (reached = until)];
  }
}

/**
 * The indexes in a range of a whole tree of the entries that could match a glob. One search through all their names takes a small part of the time
 * of a test for each, and leaves few to be tested.
 */
export function* candidates(entries: readonly Entry[], range: Range, glob?: Glob): Generator<number> {
  const names = glob && isPlain(glob) ? glob.text.split('/') : ['*'];
  const source = requiredPart(names.pop()!);
  const required = source === undefined ? undefined : new RegExp(source, 'g');
  const folder = names.findLast((name) => /^[\w.-]*\w[\w.-]*$/.test(name));
  for (const [start, end] of folder === undefined ? [range] : rangesUnder(entries, range, folder)) {
    if (required) yield* named(entries, [start, end], required);
    else for (let index = start; index < end; index++) yield index;
  }
}
