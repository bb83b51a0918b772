// How well the DOCX files below DIR are read, against pandoc, and edited, against LibreOffice. Both must be on the PATH.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import JSZip from 'jszip';
import { report } from '../support/report.ts';
import type { RpcClient } from '../support/rpc-process.ts';
import { scratchFolder, startScopefs } from '../support/servers.ts';

/** Letters and digits count apart, and so do raised and lowered digits, since readers mark those in different ways. */
const wordsOf = (text: string) =>
  (text.replaceAll('\xad', '').match(/[\p{L}\p{M}]+|\p{Nd}+|[⁰¹²³⁴-⁹]+|[₀-₉]+/gu) ?? []).map((word) =>
    word.normalize('NFKC').toLowerCase(),
  );

/** The text of a node of pandoc's tree. Equations are left out, since it gives them as TeX. */
function textOf(node: any, notes: any[] = []): string {
  if (Array.isArray(node)) return node.map((child) => textOf(child, notes)).join('');
  if (typeof node?.t !== 'string') return '';
  if (node.t === 'Str') return node.c;
  if (node.t === 'Code' || node.t === 'CodeBlock') return node.t === 'Code' ? node.c[1] : ` ${node.c[1]} `;
  if (node.t === 'Note') return (notes.push(node.c), ' ');
  const isInline = /^(Emph|Strong|Underline|SmallCaps|Span|Link)$/.test(node.t);
  return isInline ? textOf(node.c, notes) : ` ${textOf(node.c, notes)} `;
}

/** The words of each row of each outermost table. */
function rowsOf(node: any): string[][] {
  if (Array.isArray(node)) return node.flatMap(rowsOf);
  if (node?.t !== 'Table') return node?.c ? rowsOf(node.c) : [];
  const [, , , head, bodies, foot] = node.c;
  return [...head[1], ...bodies.flatMap((body: any) => [...body[2], ...body[3]]), ...foot[1]].map((row) =>
    wordsOf(textOf(row)),
  );
}

function isInOrder(words: string[], line: string[]) {
  let at = 0;
  return words.every((word) => (at = line.indexOf(word, at) + 1) > 0);
}

async function readWhole(server: RpcClient, file: string) {
  let text = '';
  for (let cursor: string | undefined; ;) {
    const {
      structuredContent: page,
      isError,
      content,
    } = await server.request('tools/call', { name: 'read', arguments: { path: file, cursor } });
    if (isError) {
      console.error(`${file}: ${content[0].text}`);
      return undefined;
    }
    text += page.content ?? '';
    if (!(cursor = page.next_cursor)) return text;
  }
}

async function measureReading(server: RpcClient, tree: string, files: string[]) {
  const sum = { files: 0, refused: 0, words: 0, missed: 0, glued: 0, rows: 0, broken: 0 };
  const texts = new Map<string, string>();
  for (const file of files) {
    const pandoc = spawnSync('pandoc', ['-f', 'docx', '-t', 'json', path.join(tree, file)], {
      maxBuffer: 2 ** 30,
      timeout: 60_000,
    });
    if (pandoc.error && !pandoc.signal) throw pandoc.error;
    if (pandoc.status !== 0) continue;
    const { blocks, meta } = JSON.parse(pandoc.stdout.toString());
    const notes: any[] = [];
    const theirs = wordsOf(textOf([Object.values(meta), blocks], notes) + textOf(notes));
    const text = await readWhole(server, file);
    if (text === undefined) sum.refused++;
    else texts.set(file, text);
    const ours = wordsOf(text ?? '');
    const unmatched = new Map<string, number>();
    for (const word of ours) unmatched.set(word, (unmatched.get(word) ?? 0) + 1);
    const missed = theirs.filter((word) => unmatched.set(word, (unmatched.get(word) ?? 0) - 1).get(word)! < 0);
    const lost = new Set(missed);
    const glued = theirs.filter(
      (word, at) =>
        /^\d+$/.test(word + theirs[at + 1]) &&
        (lost.has(word) || lost.has(theirs[at + 1]!)) &&
        unmatched.get(word + theirs[at + 1])! > 0,
    );
    const lines = (text ?? '')
      .split('\n')
      .filter((line) => line.includes('| '))
      .map(wordsOf);
    const rows = rowsOf(blocks).filter((row) => row.length > 0);
    const broken = rows.filter((row) => !lines.some((line) => isInOrder(row, line)));
    if (missed.length + glued.length + broken.length > 0)
      console.error(
        `${file}: missed ${missed.length} (${missed.slice(0, 8).join(' ')}); ${glued.length} glued; ${broken.length} rows broken`,
      );
    sum.files++;
    sum.words += theirs.length;
    sum.missed += missed.length;
    sum.glued += glued.length;
    sum.rows += rows.length;
    sum.broken += broken.length;
  }
  report({ measure: `Refused, of ${sum.files} DOCX that pandoc reads`, ours: sum.refused, unit: 'files' });
  report({
    measure: `Missed, of pandoc's ${sum.words} words`,
    ours: (100 * sum.missed) / sum.words,
    unit: '%',
    atMost: 1,
  });
  report({ measure: 'Figures run together', ours: sum.glued, unit: 'pairs', atMost: 0 });
  report({
    measure: `Not on one line and in order, of ${sum.rows} table rows`,
    ours: sum.broken,
    unit: 'rows',
    atMost: 0,
  });
  return texts;
}

/** What LibreOffice makes of each DOCX of a folder, as text. */
function exported(folder: string) {
  const output = scratchFolder();
  const names = fs.readdirSync(folder);
  const profile = `-env:UserInstallation=${pathToFileURL(scratchFolder()).href}`;
  for (let at = 0; at < names.length; at += 100) {
    const options = ['--headless', '--convert-to', 'txt:Text (encoded):UTF8', '--outdir', output];
    spawnSync('soffice', [profile, ...options, ...names.slice(at, at + 100)], { cwd: folder, timeout: 600_000 });
  }
  const texts = fs
    .readdirSync(output)
    .map((name) => [name.replace(/txt$/, 'docx'), fs.readFileSync(path.join(output, name), 'utf8')] as const);
  return new Map(texts);
}

/** How many parts differ between two packages, or are in only one. */
async function changedParts(...files: [string, string]) {
  const [before, after] = await Promise.all(files.map((file) => JSZip.loadAsync(fs.readFileSync(file))));
  let count = 0;
  for (const name of new Set([before!, after!].flatMap((zip) => Object.keys(zip.files)))) {
    const [old, now] = await Promise.all([before!, after!].map(async (zip) => zip.files[name]?.async('nodebuffer')));
    if (!old || !now?.equals(old)) count++;
  }
  return count;
}

/** In each file, a word is replaced and a paragraph is added. */
async function measureEditing(tree: string, texts: Map<string, string>) {
  const folder = scratchFolder();
  const copies = [...texts].map(([file, text], at) => ({ file, text, name: `${at}.docx` }));
  for (const { file, name } of copies) fs.copyFileSync(path.join(tree, file), path.join(folder, name));
  const before = exported(folder);
  const server = await startScopefs(folder);
  const [replacement, added] = ['Zq & <é> qZ', 'Zq added paragraph'];
  const edited = new Map<string, { file: string; expected: string }>();
  let refused = 0;
  for (const { file, text, name } of copies) {
    const shown = before.get(name) ?? '';
    const unique = (text.match(/\p{L}{4,}/gu) ?? []).filter((word) =>
      [text, shown].every((each) => each.split(word).length === 2),
    );
    const word = unique[unique.length >> 1];
    if (!word) continue;
    const line = text.split('\n').find((each) => each.includes(word))!;
    // No paragraph can go inside a table, or between another and its notes.
    const changed =
      line.replace(word, () => replacement) + (/^[|[]/.test(line) || text.includes(`${line}\n[`) ? '' : `\n${added}`);
    try {
      await server.call('edit', { path: name, old_text: line, new_text: changed });
      edited.set(name, { file, expected: shown.replace(word, () => replacement) });
    } catch (error) {
      refused++;
      console.error(`${file}: ${(error as Error).message}`);
    }
  }
  await server.close();
  for (const { name } of copies) if (!edited.has(name)) fs.rmSync(path.join(folder, name));
  const after = exported(folder);
  const differing = [...edited].filter(([name, { file, expected }]) => {
    const shown = after.get(name)?.replace(new RegExp(`^ *${added}\r?\n`, 'm'), '') ?? '';
    if (shown === expected) return false;
    const at = Math.max(0, [...expected.split(''), ''].findIndex((each, index) => each !== shown[index]) - 30);
    const [got, wanted] = [shown, expected].map((text) => JSON.stringify(text.slice(at, at + 70)));
    console.error(`${file}: LibreOffice shows ${got} for ${wanted}`);
    return true;
  });
  let spilled = 0;
  for (const [name, { file }] of edited)
    if ((await changedParts(path.join(tree, file), path.join(folder, name))) !== 1) spilled++;
  report({ measure: `Refused, of ${edited.size + refused} edits`, ours: refused, unit: 'edits' });
  report({ measure: 'With more than the one part of the package changed', ours: spilled, unit: 'files', atMost: 0 });
  report({
    measure: `With any other change in LibreOffice, of ${edited.size} edited files`,
    ours: differing.length,
    unit: 'files',
    atMost: 0,
  });
}

export async function run(tree: string) {
  const files = fs.readdirSync(tree, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.docx'));
  if (files.length === 0) return console.log('The tree has no DOCX files.');
  const server = await startScopefs(tree, '--read-only', '--structured');
  const texts = await measureReading(server, tree, files);
  await server.close();
  await measureEditing(tree, texts);
}
