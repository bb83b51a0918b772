import fs from 'node:fs';
import { expect, test } from 'vitest';
import { filler } from '../search/support.ts';
import { connect } from '../support/client.ts';
import { has } from '../support/needs.ts';
import { eventually } from '../support/piped.ts';
import { tracingFastPaths } from '../support/preload.ts';
import { project, Sandbox } from '../support/sandbox.ts';

type Call = [tool: string, args: object];

const needle: Call = ['search', { query: 'needle', mode: 'literal', output: 'files' }];
const glob: Call = ['list', { glob: '**/1*.txt' }];
const status: Call = ['git', { args: ['status'] }];

/** For each fast path, a call that takes it, after any that must come first. */
const cases: Record<string, Call[]> = {
  'direct-call': [['read', { path: 'z/needle.txt' }]],
  'first-glob': [glob],
  'glob-by-names': [glob],
  'whole-folder': [['list', { path: 'odd.log' }]],
  'large-folder': [glob, ['list', { recursive: true }], ['list', { path: 'wide' }]],
  'first-search': [needle],
  'head-start': [needle],
  'stored-sieve': [needle],
  'stored-index': [['search', { query: 'needle', mode: 'ranked' }]],
  index: [['search', { query: 'needle', mode: 'ranked' }], needle],
  'regex-in-process': [['search', { query: 'fil+er 1\\d$', mode: 'regex' }]],
  'status-once': [status],
  'untracked-from-catalog': [['list', { recursive: true }], status],
  'show-at-once': [['git', { args: ['show', '--stat'] }]],
  'index-file': [['git', { args: ['diff'] }]],
  standby: [status, status],
};

/** These need a tree of thousands of files, and test/search/stored.test.ts holds them to the plain path and to ripgrep. `standby` has test/git/standby.test.ts. */
const testedApart = ['head-start', 'stored-sieve', 'stored-index', 'standby'];

/** One needs a disk that minds case, and one a file system that reports changes, and whose folders grow with their names. */
const isOutOfReach = (name: string, box: Sandbox) =>
  testedApart.includes(name) ||
  (name === 'untracked-from-catalog' && !has('names that differ only in case')) ||
  (name === 'large-folder' && (fs.statSync(box.path('wide')).size < 2 ** 16 || process.platform !== 'linux'));

test('each fast path has a case here', () => {
  const sources = fs
    .readdirSync(`${project}/src`, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'));
  const names = sources.flatMap(
    (file) => fs.readFileSync(`${project}/src/${file}`, 'utf8').match(/(?<=fastPath\(\s*')[\w-]+/g) ?? [],
  );
  expect(names.toSorted()).toEqual(Object.keys(cases).toSorted());
});

test('each fast path runs, and answers as the plain path does', { timeout: 180_000 }, async () => {
  const box = new Sandbox({
    ...filler(400),
    ...Object.fromEntries(Array.from({ length: 700 }, (_, at) => [`wide/${'name'.repeat(40)}${at}`, ''])),
    ...Object.fromEntries(
      ['.env', '.ssh/id', 'a b/c', 'é.txt', '~x', ' y'].map((name) => [`odd.log/${name}`, 'A=1\n']),
    ),
    '.gitignore': '*.log\n',
    'z/needle.txt': 'needle\n',
  }).commitAll();
  box.write({ 'new/1.txt': 'needle\n', '1.log': 'needle\n', 'z/needle.txt': 'a needle\n' });
  for (const [name, calls] of Object.entries(cases).filter(([each]) => !isOutOfReach(each, box))) {
    const answer = async (isOn: boolean) => {
      const { env, taken } = tracingFastPaths(box);
      const client = await connect(box, { env: { ...env, SCOPEFS_PLAIN_PATHS: isOn ? '' : name } });
      let data: any;
      for (const [tool, args] of calls) ({ data } = await client.ok(tool, args));
      // Git waits only a moment for the catalog.
      await eventually(async () => {
        if (isOn && !taken().includes(name)) ({ data } = await client.ok(...calls.at(-1)!));
        expect(taken().includes(name), name).toBe(isOn);
      });
      await client.mcp.close();
      // Without the index, a search cannot know that no file was binary.
      return {
        ...data,
        next_cursor: undefined,
        notes: data.notes?.filter((note: string) => !note.includes('binary'))?.[0],
      };
    };
    expect(await answer(true), name).toEqual(await answer(false));
  }
});
