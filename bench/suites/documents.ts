// Reads the PDFs in a folder and compares the text with pdftotext's, and then times their search.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { RpcProcess } from '../support/rpc-process.ts';
import { executable, scratchFolder, startScopefs } from '../support/servers.ts';

const timedFiles = 100;
/** With DETAILS=1, each difference is printed. PART=text or PART=time runs one half. */
const detail = (...parts: unknown[]) => process.env.DETAILS && console.error(...parts);

function pdftotext(file: string, ...flags: string[]) {
  const { status, stdout } = spawnSync('pdftotext', [...flags, file, '-'], { encoding: 'utf8', maxBuffer: 2 ** 26 });
  return status === 0 ? stdout : undefined;
}

const plain = (text: string) => text.normalize('NFKC').replace(/\p{Cf}/gu, '');
/** Chinese and Japanese have no spaces, so each of their characters counts as a word. */
const wordsOf = (text: string): string[] =>
  plain(text).match(/[\u2e80-\u9fff]|(?:(?![\u2e80-\u9fff])[\p{L}\p{N}])+/gu) ?? [];
const figuresOf = (text: string): string[] => plain(text).match(/\d(?:[\d.,]*\d)?/g) ?? [];

/** Each word must occur as often. */
function missingWords(theirs: string[], ours: string[]) {
  const left = new Map<string, number>();
  for (const word of ours) left.set(word, (left.get(word) ?? 0) + 1);
  return theirs.filter((word) => left.set(word, (left.get(word) ?? 0) - 1).get(word)! < 0);
}

/** Figures that pdftotext does not have, and that are two of its figures end to end, of which neither is found by itself. */
function gluedFigures(theirs: string, ours: string) {
  const [known, own] = [figuresOf(theirs), figuresOf(ours)];
  const lost = new Set(missingWords(known, own));
  const isPair = (figure: string) =>
    Array.from(figure).some(
      (_, at) => lost.has(figure.slice(0, at).replace(/[.,]$/, '')) && lost.has(figure.slice(at)),
    );
  return missingWords(own, known).filter(isPair);
}

/** A table's row is a line that `-layout` sets in three or more cells, of which two or more are figures. */
function tableRows(layout: string) {
  return layout
    .split('\n')
    .map((line) =>
      plain(line)
        .trim()
        .split(/\s{2,}/),
    )
    .filter((cells) => cells.length >= 3 && cells.filter((cell) => /^[^\p{L}]*\d[^\p{L}]*$/u.test(cell)).length >= 2);
}

/** `-layout` also puts a column of running text on the lines of a table beside it. */
const withoutProse = (cells: string[]) =>
  cells.filter((cell, at) => (at > 0 && at < cells.length - 1) || (cell.match(/\p{L}+/gu) ?? []).length < 6);

function hasRow(lines: string[], cells: string[]) {
  const wanted = cells.map((cell) => wordsOf(cell).join(''));
  if (/[\u0590-\u08ff]/.test(cells.join())) wanted.reverse();
  return lines.some((line) => {
    let at = 0;
    return wanted.every((cell) => (at = line.indexOf(cell, at)) !== -1 && (at += cell.length) >= 0);
  });
}

async function wholeText(server: RpcProcess, file: string) {
  let text = '';
  for (let args: object | undefined = { path: file, pages: '1-' }; args;) {
    const { structuredContent: page, isError } = await server.request('tools/call', { name: 'read', arguments: args });
    if (isError) return '';
    text += page.content;
    args = page.next_cursor && { cursor: page.next_cursor };
  }
  return text;
}

async function compare(tree: string, files: string[]) {
  const server = await startScopefs(tree, '--structured');
  const sum = { files: 0, words: 0, missing: 0, short: 0, figures: 0, glued: 0, rows: 0, broken: 0, parted: 0 };
  for (const file of files) {
    const [flowing, layout] = [pdftotext(file), pdftotext(file, '-layout')];
    if (flowing === undefined || layout === undefined) continue;
    const ours = (await wholeText(server, file))
      .split(/^--- page \d+ of \d+ ---\n/m)
      .slice(-layout.split('\f').length + 1);
    const words = wordsOf(flowing);
    const missing = missingWords(words, wordsOf(ours.join('\n')));
    const name = path.basename(file);
    sum.files++;
    sum.words += words.length;
    sum.missing += missing.length;
    if (missing.length > words.length / 100) {
      sum.short++;
      detail('words', name, `${missing.length}/${words.length}`, missing.slice(0, 15).join(' '));
    }
    for (const [at, page] of layout.split('\f').slice(0, -1).entries()) {
      const own = ours[at] ?? '';
      const glued = gluedFigures(page, own.replace(/^\[link: .*/gm, ''));
      const lines = own.split('\n').map((line) => wordsOf(line).join(''));
      const rows = tableRows(page);
      const differing = rows.filter((cells) => !hasRow(lines, cells));
      const broken = differing.filter((cells) => !hasRow(lines, withoutProse(cells)));
      sum.parted += differing.length - broken.length;
      sum.figures += figuresOf(page).length;
      sum.glued += glued.length;
      sum.rows += rows.length;
      sum.broken += broken.length;
      if (glued.length > 0) detail('glued', `${name}:${at + 1}`, glued.length, glued.slice(0, 8).join(' '));
      if (broken.length > 0)
        detail('rows', `${name}:${at + 1}`, `${broken.length}/${rows.length}`, broken[0]!.join(' | '));
    }
  }
  await server.close();
  const share = (part: number, whole: number) => ({ ours: (100 * part) / whole, unit: '%' });
  report({
    measure: `words missed, of ${sum.words} in ${sum.files} PDFs`,
    ...share(sum.missing, sum.words),
    atMost: 1,
  });
  report({ measure: 'PDFs with over 1% of their words missed', ours: sum.short, unit: 'files' });
  report({ measure: `figures run together, of ${sum.figures}`, ours: sum.glued, unit: 'figures', atMost: 0 });
  report({ measure: `table rows not on one line in order, of ${sum.rows}`, ours: sum.broken, unit: 'rows', atMost: 0 });
  report({ measure: 'other rows, parted only from six or more words at one end', ours: sum.parted, unit: 'rows' });
}

async function timeSearches(files: string[]) {
  const root = scratchFolder();
  const copies = files.map((_, at) => path.join(root, `${at}.pdf`));
  for (const [at, file] of files.entries()) fs.copyFileSync(file, copies[at]!);
  // The text of a file that has only just been written is not kept.
  await sleep(100);
  const [first, next, peer]: [number[], number[], number[]] = [[], [], []];
  for (let round = 0; round < 3; round++) {
    const env = { SCOPEFS_STATE_DIR: scratchFolder() };
    for (const samples of [first, next]) {
      const server = await new RpcProcess([executable, root], { env }).initialize();
      let reply = '';
      samples.push(
        await time(
          async () => (reply = await server.call('search', { query: 'the', mode: 'literal', output: 'count' })),
        ),
      );
      await server.close();
      if (reply.includes('still being parsed')) throw new Error(`The search left out a document: ${reply}`);
    }
    peer.push(await time(() => copies.forEach((file) => pdftotext(file, '-layout'))));
  }
  const theirs = { name: '`pdftotext -layout` on each', value: median(peer) };
  report({ measure: `first search of ${files.length} PDFs`, ours: median(first), peer: theirs, atMost: 1 });
  report({ measure: 'the same at the next launch', ours: median(next), peer: theirs, atMost: 0.2 });
}

export async function run(tree: string) {
  const files = fs
    .readdirSync(tree, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.pdf') && !name.includes('node_modules'))
    .toSorted()
    .map((name) => path.join(tree, name));
  if (files.length === 0 || spawnSync('pdftotext', ['-v']).error)
    return console.log('| Skipped: it needs pdftotext, and a folder with PDFs | | | | |');
  if (process.env.PART !== 'time') await compare(tree, files);
  if (process.env.PART !== 'text') await timeSearches(files.slice(0, timedFiles));
}
