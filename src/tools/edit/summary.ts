// Keeps the reply to an edit of many files short.
import { cutToBytes, plural } from '../../base/text.ts';

export interface EditedFile {
  path: string;
  version?: string;
  replacements: number;
}

export interface EditedFolder {
  path: string;
  files: number;
  replacements: number;
}

/** The most files of an edit by glob that are each named, with their whole diff. */
export const mostInFull = 20;
const mostFolders = 8;

export function evenlySpaced<Item>(items: readonly Item[], count: number): Item[] {
  if (items.length <= count) return [...items];
  return Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)]!);
}

/** The first hunk of as many diffs as fit, spread over all of them. */
export function sampleOf(diffs: readonly string[], bytes: number): string {
  const firsts = diffs.map((diff) => diff.split(/^(?=@@)/m, 2).join(''));
  for (let count = firsts.length; count > 1; count--) {
    const sample = evenlySpaced(firsts, count).join('');
    if (Buffer.byteLength(sample) <= bytes) return sample;
  }
  return wholeLines(firsts[0] ?? '', bytes);
}

export function wholeLines(text: string, bytes: number): string {
  const start = cutToBytes(text, bytes);
  return start === text ? text : start.slice(0, start.lastIndexOf('\n') + 1);
}

/** Where the files lie: the folders at the first depth that tells them apart, the fullest first. */
export function foldersOf(files: readonly EditedFile[]): EditedFolder[] {
  const parents = files.map(({ path }) => path.split(/(?<=[/\\])/).slice(0, -1));
  const deepest = parents.reduce((most, names) => Math.max(most, names.length), 0);
  for (let depth = 1; ; depth++) {
    const folders = new Map<string, EditedFolder>();
    for (const [index, { replacements }] of files.entries()) {
      const path = parents[index]!.slice(0, depth).join('');
      const folder = folders.get(path) ?? folders.set(path, { path, files: 0, replacements: 0 }).get(path)!;
      folder.files++;
      folder.replacements += replacements;
    }
    if (folders.size >= mostFolders / 2 || depth >= deepest)
      return [...folders.values()].sort((a, b) => b.files - a.files).slice(0, mostFolders);
  }
}

export function listFolders(folders: readonly EditedFolder[], total: number, show: (path: string) => string): string {
  const rest = total - folders.reduce((sum, { files }) => sum + files, 0);
  const counts = folders.map(({ path, files }) => `${show(path.replace(/(?<=[^:])[/\\]$/, ''))} ${files}`);
  return `Files by folder: ${counts.join(', ')}${rest > 0 ? `, and ${plural(rest, 'file')} elsewhere` : ''}.`;
}
