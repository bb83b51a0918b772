import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { seededRandom } from '../support/measure.ts';
import { report } from '../support/report.ts';
import { startScopefs } from '../support/servers.ts';
import { filesOf, seed } from '../support/tree-text.ts';

interface Tag {
  name: string;
  path: string;
  line: number;
  kind: string;
  scope?: string;
}

const sources = /\.(ts|py|go|rs|java|c|h|cc|cpp|cs|rb|php)$/;
const functionsAndTypes =
  /^(function|func|method|singletonMethod|class|struct|union|enum|interface|trait|typedef|type|talias|generator)$/;
const most = { files: 400, queries: 200 };

/** The functions and types that Universal Ctags finds. */
function tagsOf(tree: string, files: string[]): Tag[] {
  const args = ['--output-format=json', '--fields=+nK', '-f', '-', '-L', '-'];
  const json = execFileSync('ctags', args, {
    cwd: tree,
    input: files.join('\n'),
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
    stdio: 'pipe',
  });
  const tags: Tag[] = json
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const isMethod = (tag: Tag) => tag.kind === 'member' && tag.path.endsWith('.py');
  return tags.filter(
    (tag) => (functionsAndTypes.test(tag.kind) || isMethod(tag)) && !/^(__anon|anonymous)/i.test(tag.name),
  );
}

export async function run(tree: string) {
  const random = seededRandom(seed);
  const draw = <Item>(items: Item[], count: number) =>
    items
      .map((item) => ({ item, order: random() }))
      .sort((a, b) => a.order - b.order)
      .slice(0, count)
      .map(({ item }) => item);
  const files = filesOf(tree).filter((file) => sources.test(file));
  const tags = tagsOf(tree, files);
  const server = await startScopefs(tree, '--max-reply-bytes', '10000000');
  const share = (measure: string, verdicts: boolean[]) =>
    report({
      measure: `${measure}, of ${verdicts.length}`,
      ours: (100 * verdicts.filter(Boolean).length) / verdicts.length,
      unit: '%',
    });

  const held: boolean[] = [];
  for (const file of draw(files, most.files)) {
    const outline = await server.call('read', { path: file, outline: true });
    const rows = Array.from(outline.matchAll(/^ *(\d+)(?:-(\d+))? (.*)/gm), ([, first, last = first, text]) => ({
      first: +first!,
      last: +last!,
      text: text!,
    }));
    const holds = ({ name, line }: Tag) =>
      rows.some(
        ({ first, last, text }) =>
          first <= line && line <= last && text.replaceAll(' ', '').includes(name.replaceAll(' ', '')),
      );
    held.push(...tags.filter((tag) => tag.path === file).map(holds));
  }
  share('functions and types of Ctags that an outline holds', held);

  const isFirst = async (query: string, answers: Tag[]) => {
    const [, file, line, text = ''] =
      /^([^[\n].*?)(?: — .*)?\n(\d+): (.*)/m.exec(await server.call('search', { query, mode: 'ranked', limit: 1 })) ??
      [];
    // Ctags misses many of TypeScript's aliases and async methods, and a name may have several definitions.
    if (new RegExp(`^(export )?(type|(async )?function) ${query}\\b|^ +(\\w+ )*async ${query}[(<]`).test(text))
      return true;
    return answers.some((tag) => tag.path === file && Math.abs(tag.line - Number(line)) <= 3);
  };
  const plain = tags.filter(({ name }) => /^\w+$/.test(name));
  const qualified = ({ scope, name }: Tag) => `${scope?.split(/\W+/).at(-1)}.${name}`;
  for (const [what, among, queryOf] of [
    ['names', plain, ({ name }: Tag) => name],
    ['qualified names', plain.filter(({ scope }) => /^[\w.:]+$/.test(scope ?? '') && !/anon/i.test(scope!)), qualified],
  ] as const) {
    const verdicts: boolean[] = [];
    for (const query of draw([...new Set(among.map(queryOf))], most.queries))
      verdicts.push(
        await isFirst(
          query,
          among.filter((tag) => queryOf(tag) === query),
        ),
      );
    if (verdicts.length >= 20) share(`${what} whose definition ranks first`, verdicts);
  }

  const long = files.filter((file) => fs.readFileSync(path.join(tree, file), 'latin1').split('\n').length >= 3000);
  const bytes: number[] = [];
  for (const { name, path: file } of draw(
    plain.filter((tag) => long.includes(tag.path) && /^(func|meth|memb)/.test(tag.kind)),
    41,
  )) {
    const found = await server.call('search', { query: name, mode: 'ranked', limit: 3 });
    bytes.push(
      Buffer.byteLength(found + (await server.call('read', { path: file, symbol: name }).catch(() => 'x'.repeat(1e6)))),
    );
  }
  const measure = `median bytes to find and read a function of a file of 3,000 lines or more, in 2 calls, of ${bytes.length}`;
  if (bytes.length > 0)
    report({ measure, ours: bytes.sort((a, b) => a - b)[bytes.length >> 1]!, unit: 'B', atMost: 6000 });
  await server.close();
}
