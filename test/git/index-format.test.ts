import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { IndexFile } from '../../src/repo/index-format.ts';
import { Sandbox } from '../support/sandbox.ts';

function repository(format: string, version: number) {
  const sandbox = new Sandbox({ intended: 'x' });
  sandbox.git('init', '-q', `--object-format=${format}`);
  const idBytes = format === 'sha1' ? 20 : 32;
  const run = (args: string[], input?: string) =>
    execFileSync('git', args, { cwd: sandbox.root, env: sandbox.env, input, encoding: 'latin1' });
  const stage = (entries: [name: string, digit: string, stage?: number, mode?: string][]) => {
    const lines = entries.map(
      ([name, digit, at = 0, mode = '100644']) => `${mode} ${digit.repeat(2 * idBytes)} ${at}\t${name}\0`,
    );
    execFileSync('git', ['update-index', '-z', '--index-info'], {
      cwd: sandbox.root,
      env: sandbox.env,
      input: lines.join(''),
    });
  };
  const read = () => {
    run(['update-index', `--index-version=${version}`]);
    const bytes = fs.readFileSync(sandbox.path('.git/index'));
    const listed = run(['ls-files', '-z', '--stage', '-v']).split('\0').slice(0, -1);
    const lines = listed.map((line) => (line.endsWith('\tintended') ? `N${line.slice(1)}` : line));
    return { bytes, index: IndexFile.parse(bytes, idBytes)!, lines };
  };
  stage(Array.from({ length: 600 }, (_, at) => [`folder${at % 7}/${'n'.repeat(at % 9)}${at}`, '1']));
  return { run, stage, read };
}

test.each([
  ['sha1', 2],
  ['sha1', 4],
  ['sha256', 2],
  ['sha256', 4],
])('an index (%s, version %i) is read and compared as git lists it', (format, version) => {
  const { run, stage, read } = repository(format, version);
  stage([
    [`${'deep/'.repeat(900)}file`, '2'],
    ['日本語 é', '2'],
    ['sub', '3', 0, '160000'],
  ]);
  let before = read();
  expect(before.index.submoduleNames()).toEqual(['sub']);
  for (const change of [
    () => stage([['folder3/nnn3', '4']]),
    () =>
      stage([
        ['folder2/added', '4'],
        ['folder5/nnnnn5', '1', 0, '100755'],
        ['zz', '4'],
      ]),
    () => stage([['folder0/0', '0', 0, '0']]),
    () => run(['update-index', '--assume-unchanged', 'folder4/nnnn4']),
    () => run(['update-index', '--skip-worktree', 'folder6/nnnnnn6']),
    () => run(['add', '-N', 'intended']),
    () => stage([1, 2, 3].map((at) => ['folder1/clash', '5', at])),
  ]) {
    change();
    const after = read();
    expect(after.index.lines()).toEqual(after.lines);
    expect(after.index.flaggedLines()).toEqual(after.lines.filter((line) => line[0] !== 'H'));
    const without = (one: string[], other: string[]) => one.filter((line) => !other.includes(line));
    expect(before.index.linesUnlike(after.index)).toEqual([
      without(before.lines, after.lines),
      without(after.lines, before.lines),
    ]);
    const namesOf = (lines: string[]) => lines.map((line) => line.split('\t')[1]).join();
    expect(after.index.hasSameNames(before.index)).toBe(namesOf(before.lines) === namesOf(after.lines));
    before = after;
  }
  expect(before.index.names()).toEqual(run(['ls-files', '-z', '--deduplicate']).split('\0').slice(0, -1));
});

test('a split or cut index is left to git', () => {
  const { run, read } = repository('sha1', 2);
  const { bytes } = read();
  for (const length of [0, 11, 40, 5000, bytes.length - 1])
    expect(IndexFile.parse(bytes.subarray(0, length), 20)).toBeUndefined();
  run(['update-index', '--split-index']);
  expect(read().index).toBeUndefined();
});
