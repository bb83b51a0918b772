import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { eventually } from '../support/piped.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { savedIn, shell } from './support.ts';

const withoutGit = (sandbox: Sandbox) => sandbox.snapshot('.', /^\.git\//);

test.each(['a repository', 'a plain folder'])('every kind of change is listed and undone, in %s', async (kind) => {
  needs('creation times');
  const sandbox = new Sandbox({
    clean: '1',
    binary: new Uint8Array([0, 255, 10, 200]),
    dirty: '1',
    mode: '1',
    'crlf.txt': 'a\r\nb\r\n',
    '.gitattributes': '*.txt text',
    'private/deep/f': '1',
    'swapped/f': '1',
    'was-file': '1',
    'renamed/f': '1',
    link: { link: 'clean' },
  });
  fs.chmodSync(sandbox.path('private'), 0o700);
  if (kind === 'a repository') sandbox.commitAll();
  sandbox.write({ dirty: 'my work', untracked: 'my notes', 'empty/': '' });
  const before = withoutGit(sandbox);
  const { sh, client } = await shell(sandbox);
  expect((await sh('cat clean; touch clean')).data).toEqual({ stdout: '1', stderr: '', exit_code: 0 });
  const { data, text } =
    await sh(`rm -r clean untracked private swapped was-file empty; chmod +x mode; ln -sfn dirty link
    mv renamed to; mkdir -p new/deep bare was-file; for f in binary dirty crlf.txt swapped new/deep/f was-file/f; do echo x > $f; done; exit 1`);
  expect(text).toContain(
    `[created: bare, new/deep/f, to/f; modified: binary, crlf.txt, dirty, link, mode, swapped, was-file; deleted: clean, empty, private, renamed, untracked. undo_id: ${data.undo_id}]`,
  );
  await client.ok('undo', { undo_id: data.undo_id });
  expect(withoutGit(sandbox)).toEqual(before);
});

test('what git ignores is named as not covered, and undo never takes it for new', async () => {
  const sandbox = new Sandbox({ '.gitignore': 'data\n', 'data/mine': 'mine', 'src/a': '1' }).commitAll();
  const { sh, client } = await shell(sandbox);
  expect((await sh('echo x > data/built')).text).toBe(
    '[Ignored by git or not copied, so not covered by undo: data.]\n[no output]',
  );
  const { data } = await sh('echo src > .gitignore; echo 2 > src/a');
  await client.ok('undo', { undo_id: data.undo_id });
  expect(['.gitignore', 'src/a', 'data/mine'].map((name) => sandbox.read(name))).toEqual(['data\n', '1', 'mine']);
});

test('each run starts from the files as they are, in a root too large to look at whole', async () => {
  const many = Object.fromEntries(Array.from({ length: 10_100 }, (_, n) => [`many/${n % 20}/${n}`, '']));
  const converted = { '.gitattributes': 'crlf text', crlf: 'a\r\n', assumed: 'old' };
  const sandbox = new Sandbox({ ...many, a: 'committed', b: 'committed', ...converted }).commitAll();
  sandbox.git('update-index', '--assume-unchanged', 'assumed');
  sandbox.write({ assumed: 'new' });
  const { sh, client } = await shell(sandbox);
  await sh('true');
  sandbox.write({ a: 'saved since', c: 'new since' });
  const { data } = await sh('for f in a b c d crlf assumed many/0/0; do echo x > $f; done; mv many/1/1 e');
  expect(data.changed).toHaveLength(9);
  await client.ok('undo', { undo_id: data.undo_id });
  expect([sandbox.read('crlf'), sandbox.read('assumed')]).toEqual(['a\r\n', 'new']);
  expect([sandbox.git('status', '-s'), sandbox.read('a'), sandbox.read('c')]).toEqual([
    ' M a\n?? c\n',
    'saved since',
    'new since',
  ]);
});

test('a file that another program keeps writing stops no run', async () => {
  const sandbox = new Sandbox({ a: 'old', log: Buffer.alloc(2 ** 23) });
  const { sh, start, client } = await shell(sandbox);
  await client.ok('process', { ...(await start('echo up; while :; do echo more >> log; done')), wait_for: 'up' });
  await sh('echo new > a');
  expect(sandbox.read('a')).toBe('new\n');
});

test('too much to keep for undo needs a confirmation, unless it is ignored', async () => {
  const sandbox = new Sandbox({ huge: '' });
  fs.truncateSync(sandbox.path('huge'), 300 * 2 ** 20);
  const { sh, client } = await shell(sandbox);
  expect(await client.fails('confirmation_required', 'execute', { command: 'sh' })).toMatch(
    /largest is huge.*\.gitignore/,
  );
  sandbox.write({ '.gitignore': 'huge' });
  await sh('true');
});

test('a file that has become a FIFO is named, and the rest of the run is undone', async () => {
  const sandbox = new Sandbox({ piped: 'old', plain: 'old' });
  const { sh, client } = await shell(sandbox);
  const { data, text } = await sh('rm piped; mkfifo piped; echo new > plain');
  expect(text).toContain('not covered by undo: piped');
  await client.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.read('plain')).toBe('old');
});

test.each([
  ['mv data data2', 'data2/db'],
  ['mv data/db saved', 'saved'],
  ['cat x.log > packed; rm x.log', 'packed'],
  ['cat data/db > packed; rm data/*', 'packed'],
  ['cp x.log packed; rm x.log; echo fresh > x.log', 'packed'],
  ['cp data/db packed; : > data/db', 'packed'],
  ['mv x.log tracked', 'tracked'],
  ['cat x.log > tracked; rm x.log', 'tracked'],
  ['mv x.log tracked; sed -i s/x/y/ tracked', 'tracked'],
  ['cat data/db > tracked; echo a longer one > data/db', 'tracked'],
  ['cp data/db packed; echo same 1<> data/db', 'packed'],
  ['rm tracked; mv data tracked', 'tracked/db'],
])('undo after `%s` leaves a clean tree, and sets the only copy aside', async (command, copy) => {
  needs('creation times');
  const sandbox = new Sandbox({
    '.gitignore': 'data\n*.log',
    'data/db': 'only',
    'x.log': 'only',
    a: '1',
    tracked: 'old',
  }).commitAll();
  const { sh, client } = await shell(sandbox);
  const { data } = await sh(`${command}; mv a b`);
  const { text } = await client.ok('undo', { undo_id: data.undo_id });
  expect([savedIn(text, copy), sandbox.git('status', '-s')]).toEqual(['only', '']);
});

test('undo leaves nothing behind if the run only added to what is ignored, or wrote in a cache', async () => {
  const sandbox = new Sandbox({ '.gitignore': 'out\nnode_modules', 'out/a': '1', 'node_modules/p/a': '1', a: '1' });
  const { sh, client } = await shell(sandbox.commitAll());
  const { data } = await sh('for f in out/new node_modules/p/a a new; do echo 2 > $f; done');
  await client.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.git('status', '-s')).toBe('');
});

test("what another process changes through scopefs during a run is not the run's", async () => {
  const sandbox = new Sandbox({ a: '1', b: '1', c: '1', d: 'only' });
  const [{ sh, client }, other] = await Promise.all([shell(sandbox), connect(sandbox)]);
  const running = sh('echo 2 > a; until [ -e done ]; do sleep 0.05; done; rm doomed');
  await eventually(() => expect(sandbox.read('a')).toBe('2\n'));
  await other.ok('edit', { path: 'b', old_text: '1', new_text: 'theirs' });
  await other.ok('move', { source: 'c', destination: 'moved' });
  await other.ok('move', { source: 'd', destination: 'doomed' });
  await other.ok('write', { path: 'new', content: 'theirs' });
  sandbox.write({ done: '' });
  await client.ok('undo', { undo_id: (await running).data.undo_id });
  expect(['a', 'b', 'moved', 'new'].map((name) => sandbox.read(name))).toEqual(['1', 'theirs', '1', 'theirs']);
  expect([sandbox.exists('c'), sandbox.read('doomed')]).toEqual([false, 'only']);
});

test("undo keeps another client's version of a file that the run changed too", async () => {
  const sandbox = new Sandbox({ a: 'old' });
  const [{ sh, client }, other] = await Promise.all([shell(sandbox), connect(sandbox)]);
  const running = sh('echo run > a; until [ -e done ]; do sleep 0.05; done');
  await eventually(() => expect(sandbox.read('a')).toBe('run\n'));
  await other.ok('edit', { path: 'a', old_text: 'run', new_text: 'theirs' });
  sandbox.write({ done: '' });
  const { data, text } = await running;
  expect(text).toContain('Another call changed a too. Undo keeps it as a.kept.');
  await client.ok('undo', { undo_id: data.undo_id });
  expect([sandbox.read('a'), sandbox.read('a.kept')]).toEqual(['old', 'theirs\n']);
});

test('bytes that were only staged come back, though git has pruned them meanwhile', async () => {
  const sandbox = new Sandbox({ a: 'committed' }).commitAll();
  sandbox.write({ a: 'only staged' });
  sandbox.git('add', 'a');
  const { sh, client } = await shell(sandbox);
  const running = sh('echo run > a; until [ -e done ]; do sleep 0.05; done');
  await eventually(() => expect(sandbox.read('a')).toBe('run\n'));
  sandbox.git('add', 'a');
  sandbox.git('prune', '--expire=now');
  sandbox.write({ done: '' });
  await client.ok('undo', { undo_id: (await running).data.undo_id });
  expect(sandbox.read('a')).toBe('only staged');
});

test('a removed file whose name is not UTF-8 is named as gone', async () => {
  needs('names that are not UTF-8');
  const sandbox = new Sandbox({ '.gitignore': 'out', 'out/': '' });
  for (const name of ['\xfe', '\xff']) fs.writeFileSync(Buffer.from(`${sandbox.root}/out/bad${name}`, 'latin1'), '');
  const { sh } = await shell(sandbox);
  expect((await sh('true')).text).not.toContain('gone');
  expect((await sh('set out/bad*; rm "$1"')).text).toContain('moved or gone. Undo does not bring back: out/bad\uFFFD.');
});

test('the user can restore a file that a run has made a secret', async () => {
  const sandbox = new Sandbox({ 'x.tfvars': 'region = "old"', a: 'old' });
  const { sh, client } = await shell(sandbox);
  const { data, text } = await sh(`echo 'password = "hunter2"' | tee x.tfvars a > /dev/null`);
  await client.ok('undo', { undo_id: data.undo_id });
  sandbox.run(['undo', /scopefs undo (\w+)/.exec(text)![1]!]);
  expect([sandbox.read('x.tfvars'), sandbox.read('a')]).toEqual(['region = "old"', 'old']);
});

test('committed files come back with their attributes, even if the run removed the repository', async () => {
  needs('extended attributes');
  const { getAttributeSync, setAttributeSync } = await import('@napi-rs/xattr');
  const sandbox = new Sandbox({ 'd/a': 'committed' }).commitAll();
  for (const name of ['d', 'd/a']) setAttributeSync(sandbox.path(name), 'user.tag', name);
  const { sh, client } = await shell(sandbox, ['--allow', 'unconfined']);
  const { data, text } = await sh('rm -rf d .git');
  expect(text).toMatch(/The git directory of .* has gone/);
  await client.ok('undo', { undo_id: data.undo_id });
  const tags = ['d', 'd/a'].map((name) => getAttributeSync(sandbox.path(name), 'user.tag')?.toString());
  expect([sandbox.read('d/a'), tags]).toEqual(['committed', ['d', 'd/a']]);
});

test.each(['mv a c; ln -s c a', 'rm -r a; ln -s b a', 'mv a c; mv b a; mv c b'])(
  'uncommitted files come back, though others are now found under their names: %s',
  async (text) => {
    needs('symbolic links');
    const files = { 'a/same': 'x', 'b/same': 'x', 'a/own': 'a', 'b/own': 'b' };
    const sandbox = new Sandbox(files);
    for (const name of Object.keys(files)) fs.utimesSync(sandbox.path(name), 1000, 1000);
    const { sh, client } = await shell(sandbox);
    await client.ok('undo', { undo_id: (await sh(text)).data.undo_id });
    expect(Object.keys(files).map((name) => sandbox.read(name))).toEqual(Object.values(files));
  },
);

test('a run that logs is undone cleanly, and redone', async () => {
  const sandbox = new Sandbox({ '.gitignore': 'log', log: 'old', 'src/a': 'old' }).commitAll();
  const { sh, client } = await shell(sandbox);
  const { data, text } = await sh('echo more >> log; echo new | tee src/a src/b');
  expect(text).toContain('created: src/b; modified: src/a.');
  const undone = await client.ok('undo', { undo_id: data.undo_id });
  expect([sandbox.git('status', '-s'), savedIn(undone.text, 'src/b')]).toEqual(['', 'new\n']);
  await client.ok('undo', { undo_id: undone.data.undo_id });
  expect(sandbox.git('status', '-s')).toBe(' M src/a\n?? src/b\n');
});

test('undo does not say that it broke a hard link which it kept', async () => {
  const sandbox = new Sandbox({ u: 'old' });
  fs.linkSync(sandbox.path('u'), sandbox.path('v'));
  const { sh, client } = await shell(sandbox);
  const { text } = await client.ok('undo', { undo_id: (await sh('echo >> u')).data.undo_id });
  expect([fs.statSync(sandbox.path('u')).nlink, text.includes('hard link')]).toEqual([2, false]);
});

test('a folder keeps the mode that the run gave it', async () => {
  needs('bubblewrap');
  const sandbox = new Sandbox({ 'd/e/f': '' });
  await (await shell(sandbox)).sh('chmod 0 d/e; chmod 333 d');
  const modes = ['d', 'd/e'].map((name) => fs.statSync(sandbox.path(name)).mode & 0o777);
  fs.chmodSync(sandbox.path('d/e'), 0o700);
  fs.chmodSync(sandbox.path('d'), 0o700);
  expect(modes).toEqual([0o333, 0]);
});

test('undo leaves an empty folder that the run made anew and filled', async () => {
  const sandbox = new Sandbox({ 'out/': '' });
  const { sh, client } = await shell(sandbox);
  await client.ok('undo', { undo_id: (await sh('rm -r out; mkdir -p out/d; echo > out/d/f')).data.undo_id });
  expect(fs.readdirSync(sandbox.path('out'))).toEqual([]);
});
