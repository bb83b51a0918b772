import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

const stream = (text: string) => ({ name: 'stdout', output_type: 'stream', text: text.split(/(?<=\n)/) });
const code = (id: string, source: string[], outputs: object[] = [], execution_count: number | null = 1) => {
  return { cell_type: 'code', execution_count, id, metadata: {}, outputs, source };
};
const markdown = (id: string, source: string[]) => ({ cell_type: 'markdown', id, metadata: {}, source });
const title = markdown('t', ['# Café <b>\n', '--- cell 9: code ---\n', 'out> no']);
const load = code('l', ['df = load()\n', 'print(df)'], [stream('df has 3 rows\n')]);
const picture = { data: { 'image/png': 'A'.repeat(9000), 'text/plain': ['<Figure>'] }, output_type: 'display_data' };
const plot = code('p', ['plot(df)'], [picture, stream('step\n'.repeat(500))]);

/** As Jupyter writes it, with what JSON.parse and JSON.stringify would not keep. */
const stored = (cells: object[]) =>
  `${JSON.stringify({ cells, metadata: { b: 'NUMBER', a: 1 }, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`
    .replace('"NUMBER"', '1.0e-05')
    .replaceAll('<b>', '\\u003cb\\u003e');

test('a notebook is read and searched as its cells', async () => {
  const client = await connect(new Sandbox({ 'n.ipynb': stored([title, load, plot]) }));
  const { text } = await client.ok('read', { path: 'n.ipynb' });
  expect(text).toContain(
    '--- cell 1: markdown ---\n# Café <b>\n\\--- cell 9: code ---\n\\out> no\n--- cell 2: code ---\ndf = load()\nprint(df)\nout> df has 3 rows\n--- cell 3: code ---\nplot(df)\nout> <Figure>\nout> [image/png]\n',
  );
  expect(text).toContain('lines left out');
  expect(text.length).toBeLessThan(1000);
  expect((await client.ok('search', { query: 'print(df)' })).data.results).toMatchObject([{ line: 7 }]);
});

test('cells are edited, added, removed and retyped, and all else stays byte for byte', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const added = code('NEW', ['x = 1\n', 'y'], [], null);
  const cases: [edit: object, cells: object[]][] = [
    [{ old_text: 'out> no', new_text: 'out> yes' }, [markdown('t', title.source.with(2, 'out> yes')), load, plot]],
    [
      { old_text: 'df', new_text: 'data', replace_all: true },
      [title, { ...load, source: ['data = load()\n', 'print(data)'] }, { ...plot, source: ['plot(data)'] }],
    ],
    [{ old_text: 'print(df)', new_text: 'print(df)\n--- cell: code ---\nx = 1\ny' }, [title, load, added, plot]],
    [
      { old_text: '--- cell 2: code ---', new_text: '--- cell 2: code ---\nx = 1\ny\n--- cell 3: code ---' },
      [title, added, load, plot],
    ],
    [{ old_text: '--- cell 2: code ---\ndf = load()\nprint(df)\n', new_text: '' }, [title, plot]],
    [{ old_text: 'cell 2: code', new_text: 'cell 2: markdown' }, [title, markdown('l', load.source), plot]],
    [{ old_text: '1: markdown', new_text: '1: code' }, [code('t', title.source, [], null), load, plot]],
    [
      {
        edits: [
          { old_text: 'plot(df)', new_text: 'show()' },
          { old_text: 'df = load()\nprint(df)', new_text: 'plot(df)' },
        ],
      },
      [title, { ...load, source: ['plot(df)'] }, { ...plot, source: ['show()'] }],
    ],
    [{ old_text: '(?s).+', new_text: '', regex: true }, []],
  ];
  for (const [index, [edit, cells]] of cases.entries()) {
    const saved = (text: string) => (index % 2 ? `\ufeff${text.replaceAll('\n', '\r\n')}` : text);
    box.write({ 'n.ipynb': saved(stored([title, load, plot])) });
    await client.ok('edit', { path: 'n.ipynb', ...edit });
    expect(box.read('n.ipynb').replace(/"[\da-f]{8}"/, '"NEW"'), JSON.stringify(edit)).toBe(saved(stored(cells)));
  }
});

test('a notebook on one line, with whole strings and no ids, stays so', async () => {
  const json = (cells: string) => `{"nbformat":4,"nbformat_minor":2,"cells":[${cells}]}`;
  const box = new Sandbox({ 'n.ipynb': json('{"source":"a\\/\\u00e9\\\\n\\nb","cell_type":"raw"}') });
  await (await connect(box)).ok('edit', { glob: '*', old_text: 'b', new_text: 'ü\n--- cell: raw ---' });
  expect(box.read('n.ipynb')).toBe(
    json('{"source":"a\\/\\u00e9\\\\n\\n\\u00fc","cell_type":"raw"},{"cell_type":"raw","metadata":{},"source":[]}'),
  );
});

test("outputs and broken markers are refused, and the raw JSON is there by its encoding or git's diff", async () => {
  const original = stored([title, load]);
  const box = new Sandbox({
    'n.ipynb': original,
    'bad.ipynb': '{"cells": [',
    'v3.ipynb': '{"nbformat": 3}',
  }).commitAll();
  const client = await connect(box);
  const refusal = (kind: string, old_text: string, new_text: string, path = 'n.ipynb') =>
    client.fails(kind, 'edit', { path, old_text, new_text });
  expect(await refusal('operation_not_supported', '3 rows', '4 rows')).toContain('changes an output');
  expect(await refusal('operation_not_supported', 'out> df has 3 rows\n', '')).toContain('changes an output');
  expect(await refusal('operation_not_supported', 'cell 2', 'cell 7')).toContain('such as a number');
  expect(await refusal('invalid_request', '2: code', '2: python')).toContain('is no marker');
  expect(await refusal('invalid_request', '--- cell 1: markdown ---\n', '')).toContain('above the first cell');
  expect(await refusal('invalid_request', '"nbformat": 4', '')).toContain('`encoding`: "utf-8"');
  for (const path of ['bad.ipynb', 'v3.ipynb']) {
    expect(await refusal('operation_not_supported', '{', '[', path)).toContain('`encoding`: "utf-8"');
    expect((await client.call('read', { path })).text).toContain('`encoding`: "utf-8"');
  }
  expect(box.read('n.ipynb')).toBe(original);

  await client.ok('edit', { path: 'n.ipynb', old_text: '"a": 1', new_text: '"a": 2', encoding: 'utf-8' });
  const patch = box.git('diff');
  box.git('checkout', '.');
  await client.ok('edit', { patch });
  expect(box.read('n.ipynb')).toBe(original.replace('"a": 1', '"a": 2'));
});

test('an attachment follows its text, and is never dropped unasked', async () => {
  const attachments = { 'i.png': { 'image/png': 'AAAA' } };
  const text = { attachments, ...markdown('a', ['Some words\n', '![](attachment:i.png)']) };
  const box = new Sandbox({ 'n.ipynb': stored([markdown('t', ['A title']), text]) });
  const client = await connect(box);
  const edit = (old_text: string, new_text: string) => ({ path: 'n.ipynb', old_text, new_text });
  const attached = () => JSON.parse(box.read('n.ipynb')).cells.map((cell: any) => cell.attachments);
  expect(await client.fails('operation_not_supported', 'edit', edit('2: markdown', '2: code'))).toContain('i.png');
  await client.ok('edit', edit('--- cell 2: markdown ---\n', ''));
  expect(attached()).toEqual([attachments]);
  await client.ok('edit', edit('words\n', 'words\n--- cell: markdown ---\n'));
  expect(attached()[1]).toEqual(attachments);
  await client.ok('edit', edit('cell 2: markdown', 'cell: code'));
  expect(attached()[1]).toBeUndefined();
});
