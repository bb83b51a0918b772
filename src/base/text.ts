import { distance } from 'fastest-levenshtein';
import { unlessFailing } from './errors.ts';

/** The longest start of `text` that fits in `bytes` of UTF-8, in whole characters. */
export function cutToBytes(text: string, bytes: number): string {
  if (text.length * 3 <= bytes || Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes)));
  return text.slice(0, read);
}

/** `text` cut to about `length` characters, with an ellipsis where it was cut. */
export function abridge(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).toWellFormed()}…`;
}

/** Makes control characters visible, so that text is safe to print on a terminal. Tabs and line ends stay. */
export function withoutEscapes(text: string): string {
  return text.replace(
    /(?![\t\n]|\r\n)\p{Cc}/gu,
    (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}

/** The candidates that `typed` could be a slip for, nearest first. */
export function nearestNames(typed: string, candidates: Iterable<string>, most = 1): string[] {
  const wanted = typed.toLowerCase();
  const tolerance = Math.max(2, Math.floor(wanted.length / 3));
  const scored: [name: string, distance: number][] = [];
  for (const name of candidates) {
    const lower = name.toLowerCase();
    const apart = Math.abs(lower.length - wanted.length) > tolerance ? Infinity : distance(wanted, lower);
    const overlaps = Math.min(lower.length, wanted.length) >= 3 && (lower.includes(wanted) || wanted.includes(lower));
    if (apart <= tolerance) scored.push([name, apart]);
    else if (overlaps) scored.push([name, tolerance + 1]);
  }
  return scored
    .toSorted((a, b) => a[1] - b[1])
    .slice(0, most)
    .map(([name]) => name);
}

/** ` Did you mean "x"?`, or nothing when no candidate is near. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const [nearest] = nearestNames(typed, candidates);
  return nearest === undefined ? '' : ` Did you mean "${nearest}"?`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** Nothing, for text that is not JSON. */
export function parseJsonIfValid(text: string): unknown {
  return unlessFailing(() => JSON.parse(text) as unknown);
}

/** ` and 3 more`, or nothing. */
export function andMore(count: number): string {
  return count > 0 ? ` and ${count} more` : '';
}

/** Equal for the names that a disk which ignores case and Unicode form takes for one. */
export function foldCase(name: string): string {
  return (Buffer.byteLength(name) === name.length ? name : name.normalize('NFC')).toLowerCase();
}
