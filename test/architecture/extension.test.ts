import { spawnSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.ts';
import { projectWith } from './support.ts';

test('a new format is one file and one row, and a new tool one folder and one line', { timeout: 120_000 }, async () => {
  const { box, node, compile } = projectWith({
    'src/content/formats/gzip.ts': `
      import type { Format } from './format.ts';
      export const gzip: Format = {
        name: 'gzip',
        kind: 'document',
        extensions: ['.gz'],
        matches: (start) => start[0] === 0x1f,
        async *pages(bytes) {
          yield { text: (await import('node:zlib')).gunzipSync(bytes).toString() };
        },
      };`,
    'src/tools/size/size.tool.ts': `
      import * as z from 'zod';
      import { defineTool } from '../tool.ts';
      export const sizeTool = defineTool({
        name: 'size',
        description: 'The bytes of a file.',
        effect: 'inspect',
        input: z.object({ path: z.string() }),
        output: () => z.object({ bytes: z.int() }),
        run: async ({ path }, { guard }) => ({ bytes: guard.open(guard.readable(path)).use((file) => file.size) }),
        render: ({ bytes }) => String(bytes),
      });`,
  });
  const list = (file: string, name: string, from: string) =>
    box.write({
      [file]: `import { ${name} } from '${from}';\n${box.read(file).replace(/(?<=readonly \w+\[\] = \[)/, `${name},`)}`,
    });
  list('src/content/formats/index.ts', 'gzip', './gzip.ts');
  list('src/tools/index.ts', 'sizeTool', './size/size.tool.ts');
  expect([await compile(), await node('scripts/build.mjs')]).toEqual(['', '']);
  expect(await node('scripts/check-imports.mjs')).toContain('keep to the architecture');

  const user = new Sandbox({ 'log.gz': gzipSync('hay\nneedle\n'), plain: 'four', '.env': '' });
  const call = (tool: string, args: object) => {
    const command = [box.path('dist/scopefs.cjs'), 'call', tool, JSON.stringify(args)];
    const { stdout, stderr } = spawnSync(process.execPath, command, {
      cwd: user.root,
      env: user.env,
      encoding: 'utf8',
    });
    return stdout + stderr;
  };
  expect(call('read', { path: 'log.gz' })).toContain('hay\nneedle\n');
  for (const mode of ['literal', 'ranked'])
    expect(call('search', { query: 'needle', mode })).toContain('log.gz\n2: needle');
  expect(call('size', { file_path: 'plain' })).toBe('4\n');
  expect(call('size', { path: '.env' })).toMatch(/^permission_denied/);
  expect(user.read('../state/audit/audit.jsonl')).toMatch(/"tool":"size".*\.env.*"decision":"denied"/);
  expect(box.read('dist/library.d.cts')).toMatch(/size: \{[^]*?bytes: number/);
});
