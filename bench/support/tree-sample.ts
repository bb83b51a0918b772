import { rgPath } from '@vscode/ripgrep';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const longWord = /\b[A-Za-z_]\w{9,40}\b/g;
const pick = <Item>(items: readonly Item[], random: () => number) => items[Math.floor(random() * items.length)]!;

/** Text files of 1 to 20 KB, drawn at random. They may repeat, on a small tree. */
export function sampleFiles(tree: string, count: number, random: () => number) {
  const args = ['--no-config', '--files', '--null', '--max-filesize=20K', '--type=all', tree];
  const all = execFileSync(rgPath, args, { encoding: 'utf8', maxBuffer: 2 ** 30 })
    .split('\0')
    .filter(Boolean)
    .toSorted();
  const isFit = (text: string) => text.length > 1000 && !text.includes('\0') && text.search(longWord) !== -1;
  const fit = Array.from({ length: all.length === 0 ? 0 : count * 20 }, () => pick(all, random)).filter((file) =>
    isFit(fs.readFileSync(file, 'utf8')),
  );
  if (fit.length === 0) throw new Error(`${tree} has too few text files of 1 to 20 KB.`);
  return Array.from({ length: count }, (_, index) => fit[index % fit.length]!);
}

/** An identifier or a long word from each file. */
export function sampleWords(files: readonly string[], random: () => number) {
  return files.map((file) => pick(fs.readFileSync(file, 'utf8').match(longWord)!, random));
}
