import fs from 'node:fs';
import { beforeEach, expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { during, secret, shell } from './support.ts';

beforeEach(() => needs('bubblewrap'));

const look = 'git log -1 --format=%s; git cat-file --batch-all-objects --batch | tr -cd "[:print:]"';

/** A repository whose store has the name and the content of a denied file, though no commit has. */
function onceStaged(count = 1) {
  const sandbox = new Sandbox({ a: 'open' }).commitAll('First');
  for (let n = 0; n < count; n++) sandbox.write({ [`private/${secret}${n}`]: `${secret}${n}` });
  sandbox.git('add', '-A');
  const tree = sandbox.git('write-tree').trim();
  sandbox.git('reset');
  fs.rmSync(sandbox.path('private'), { recursive: true });
  return { sandbox, tree };
}

test.each([
  ['loose', [], true],
  ['in a pack of their own', ['gc --cruft'], true],
  ['under a ref', ['update-ref refs/snap TREE'], true],
  ['packed with the history', ['update-ref refs/snap TREE', 'gc'], false],
  ['both loose and packed', ['update-ref refs/snap TREE', 'repack -a', 'update-ref -d refs/snap'], false],
])('objects that no commit gives a path are not shown: %s', async (_, steps, showsGit) => {
  const { sandbox, tree } = onceStaged();
  for (const step of steps) sandbox.git(...step.replace('TREE', tree).split(' '));
  sandbox.write({ '.git/objects/pack/tmp_pack_left': secret });
  const { text } = await (await shell(sandbox, ['--deny', 'private'])).sh(`${look}; cat .git/objects/pack/tmp*`);
  expect(text).not.toContain(secret);
  expect(text).toContain(showsGit ? 'First' : 'execute_git');
});

test('with too many of them there is no git directory, until they are pruned', async () => {
  const { sandbox } = onceStaged(301);
  const { sh } = await shell(sandbox, ['--deny', 'private']);
  expect((await sh(look)).text).toMatch(/^(?![^]*MARKER)[^]*execute_git/);
  sandbox.git('gc', '--prune=now');
  expect((await sh(look)).text).toContain('First');
});

test('no output is shown if such an object comes during the run', async () => {
  const sandbox = new Sandbox({ a: 'open', '../outside': secret }).commitAll();
  const { text } = await during(sandbox, [], () => sandbox.git('hash-object', '-w', '../outside'), look);
  expect(text).toMatch(/^(?![^]*MARKER)[^]*the repository has gained/);
});

test('a packed history with merges, tags and a stash is shown whole', async () => {
  const sandbox = new Sandbox({ 'd/e/a': '1', 'd/e/b': '1', swapped: '1' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  sandbox.git('rm', 'swapped');
  sandbox.write({ 'd/e/a': '2', 'swapped/f': '2' });
  sandbox.commitAll().git('switch', '-');
  sandbox.write({ 'd/e/b': '3' });
  sandbox.commitAll().git('merge', '--no-edit', 'side');
  sandbox.write({ 'd/e/b': '4', 'd/new': '5' });
  for (const step of ['stash -u', 'tag -m one v1', 'gc']) sandbox.git(...step.split(' '));
  const { data } = await (await shell(sandbox)).sh('git rev-list --objects --all');
  expect(data.stdout).toBe(sandbox.git('rev-list', '--objects', '--all'));
});

test('a commit whose message is still being written changes nothing', async () => {
  const sandbox = new Sandbox({ a: 'open' }).commitAll('First');
  sandbox.write({ 'd/new': 'open' });
  const begin = (): unknown => [sandbox.git('add', 'd'), sandbox.git('write-tree')];
  expect((await during(sandbox, [], begin, look)).text).toContain('First');
});

test('the index does not give away the folders in a denied one that was unstaged', async () => {
  const sandbox = new Sandbox({ a: 'open' }).commitAll();
  sandbox.write({ [`private/${secret}/a`]: '' });
  for (const step of ['add -A', 'write-tree', 'rm -r --cached private']) sandbox.git(...step.split(' '));
  const grep = 'grep -ao MARKER.... .git/index';
  expect((await (await shell(sandbox, ['--deny', 'private'])).sh(grep)).text).not.toContain('MARKER');
  expect((await (await shell(sandbox)).sh(grep)).text).toContain('MARKER');
});
