import { rgPath } from '@vscode/ripgrep';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** What makes ripgrep search about the same files as scopefs. */
export const sameFiles = ['--no-config', '--hidden', '--glob=!.git'];

/** The files of a tree that are not ignored, relative to it. */
export function filesOf(tree: string) {
  const listed = execFileSync(rgPath, [...sameFiles, '--files', '--null'], { cwd: tree, maxBuffer: 2 ** 30 });
  return listed.toString().split('\0').filter(Boolean).sort();
}

/** The text of a file; empty for a binary one. */
export function textOf(tree: string, file: string) {
  const bytes = fs.readFileSync(path.join(tree, file));
  return bytes.includes(0) ? '' : bytes.toString();
}

export function pick<Item>(items: readonly Item[], random: () => number): Item | undefined {
  return items[Math.floor(random() * items.length)];
}

/** Up to `count` values of a draw that may come up empty. A small tree may not have as many. */
export function drawMany<Value>(count: number, draw: () => Value | undefined) {
  const drawn: Value[] = [];
  for (let tries = 0; drawn.length < count && tries < count * 200; tries++) {
    const value = draw();
    if (value !== undefined) drawn.push(value);
  }
  return drawn;
}

/** Queries are drawn anew in each run, so that nothing can be tuned to them. BENCH_SEED repeats a run. */
export const seed = Number(process.env.BENCH_SEED ?? Date.now() % 1_000_000);

/** The sentences of a text's comments and prose. */
export function sentencesOf(text: string) {
  const comments = text.match(/(?:^[ \t]*(?:\/\/+|\/?\*+|#) [^\n]*\n)+/gm) ?? [];
  return comments
    .map((comment) => comment.replace(/^[ \t]*(?:\/\/+|\/?\*+|#) |\*\/$/gm, '').replace(/\s+/g, ' '))
    .filter((comment) => !/copyright|licen[sc]e|warranty/i.test(comment))
    .flatMap((comment) => comment.match(/(?<=^|\. )[A-Za-z][\w ,'-]+(?=\.(?: |$))/g) ?? [])
    .filter((sentence) => sentence.split(' ').length >= 8 && sentence.length < 200);
}

/** A sentence as someone half remembers it: without its first word, often the name it describes, and a third of the rest. */
export function withWordsDropped(sentence: string, random: () => number) {
  const kept = sentence.split(' ').filter((_, at) => at > 0 && random() > 1 / 3);
  return kept.length < 4 ? undefined : kept.join(' ');
}
