// The same texts, taken from the tree, as PDF and DOCX files in one folder and as text files in another.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { docxOf, pdfWith, textAt } from '../../test/support/documents.ts';
import { geometricMean, race, seededRandom, time } from '../support/measure.ts';
import { report } from '../support/report.ts';
import type { RpcProcess } from '../support/rpc-process.ts';
import { scratchFolder, startScopefs } from '../support/servers.ts';
import { drawMany, filesOf, pick, seed, textOf } from '../support/tree-text.ts';

const count = 2000;
const [pages, linesPerPage] = [3, 50];
/** Up to this ratio, the two count as alike. */
const mostRatio = 1.5;

function documentOf(lines: string[], isPdf: boolean) {
  if (!isPdf) return docxOf(lines.map((line) => `<w:p><w:r><w:t>${line}</w:t></w:r></w:p>`).join(''));
  const page = (at: number) => lines.slice(at * linesPerPage, (at + 1) * linesPerPage);
  const contentOf = (at: number) => page(at).map((line, row) => textAt(40, 750 - 14 * row, line));
  return pdfWith(Array.from({ length: pages }, (_, at) => ({ content: contentOf(at).join('') })));
}

/** Until no document is still being parsed, and the index holds them all. */
async function warmUp(server: RpcProcess) {
  const search = () => server.call('search', { query: 'index ready', mode: 'ranked' });
  while (/call again/.test(await search()));
  await search();
}

export async function run(tree: string) {
  const random = seededRandom(seed);
  const files = filesOf(tree);
  const texts = drawMany(count, () => {
    const lines = textOf(tree, pick(files, random)!)
      .slice(0, 50_000)
      .split('\n')
      .map((line) => line.replace(/\W+/g, ' ').trim().slice(0, 90))
      .filter(Boolean);
    return lines.length >= pages * linesPerPage ? lines.slice(0, pages * linesPerPage) : undefined;
  });
  if (texts.length === 0) return console.log('| Skipped: it needs a tree with long text files | | | | |');
  const [documentRoot, textRoot] = [scratchFolder(), scratchFolder()];
  for (const [at, lines] of texts.entries()) {
    const isPdf = at % 4 === 0;
    fs.writeFileSync(`${documentRoot}/${at}.${isPdf ? 'pdf' : 'docx'}`, await documentOf(lines, isPdf));
    fs.writeFileSync(`${textRoot}/${at}.txt`, lines.join('\n'));
  }
  // The text of a file that has only just been written is not kept.
  await sleep(100);

  const [documents, plain] = [await startScopefs(documentRoot), await startScopefs(textRoot)];
  report({ measure: `extract and index ${texts.length} documents`, ours: await time(() => warmUp(documents)) });
  await warmUp(plain);
  const line = () => pick(pick(texts, random)!, random)!;
  const words = (shape: RegExp) => drawMany(20, () => pick(line().match(shape) ?? [], random));
  const kinds: [measure: string, mode: string, queries: string[]][] = [
    ['a long word', 'literal', words(/\w{12,}/g)],
    ['a short word', 'literal', words(/\b[a-z]{4,6}\b/g)],
    ['ranked', 'ranked', words(/\w{4,}(?: \w{3,}){3}/g)],
  ];
  for (const [measure, mode, queries] of kinds) {
    const times = [];
    for (const query of queries) {
      const search = (server: RpcProcess) => () => server.call('search', { query, mode });
      times.push(await race(5, { ours: search(documents), theirs: search(plain) }));
    }
    report({
      measure: `warm search of them, ${measure} (seed ${seed})`,
      ours: geometricMean(times.map(({ ours }) => ours)),
      peer: { name: 'as text files', value: geometricMean(times.map(({ theirs }) => theirs)) },
      atMost: mostRatio,
    });
  }
  await Promise.all([documents.close(), plain.close()]);
}
