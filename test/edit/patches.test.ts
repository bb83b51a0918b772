import fs from 'node:fs';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';

const source = 'def area(w, h):\n    total = w * h\n\n    return total\n';
const hunk = ' def area(w, h):\n-    total = w * h\n+    total = abs(w * h)\n\n     return total\n';
const header = '--- a/m.py\n+++ b/m.py\n';
const envelope = (body: string) => `*** Begin Patch\n${body}*** End Patch\n`;

test('a hunk applies however its header is written', async () => {
  const box = new Sandbox();
  const client = await connect(box);
  const second = '--- a/n.py\n+++ b/n.py\n@@ -1,9 +1,9 @@\n-n\n+N\n';
  const patches = [
    ...['@@ -1,7 +1,7 @@', '@@ -1,5 +1,5 @@', '@@ -9,2 +9,2 @@', '@@', '@@ ... @@', '@@ @@', '@@ def area(w, h):'].map(
      (line) => `${header}${line}\n${hunk}${second}`,
    ),
    `Here it is:\n\`\`\`diff\n${header}@@\n${hunk}\n${second}\`\`\`\nThat is all.`,
    ...['i/m.py\n+++ w/m.py', 'm.py.orig\n+++ m.py', 'v1/m.py\t2026-01-01 10:00:00 +0100\n+++ v2/m.py'].map(
      (names) => `--- ${names}\n@@ -1,4 +1,4 @@\n${hunk}${second}`,
    ),
    envelope(`*** Update File: m.py\n${hunk}*** Update File: n.py\n@@\n-n\n+N\n*** End of File\n`),
  ];
  for (const [index, patch] of patches.entries()) {
    const ending = index % 2 ? '\r\n' : '\n';
    box.write({ 'm.py': source.replaceAll('\n', ending), 'n.py': 'n' });
    await client.ok('edit', { patch: index % 3 ? patch : patch.replaceAll('\n', '\r\n') });
    const wanted = source.replace('w * h', 'abs(w * h)').replaceAll('\n', ending);
    expect([box.read('m.py'), box.read('n.py')], patch).toEqual([wanted, 'N']);
  }
});

test('a hunk is never placed by a guess, and no part of a patch is dropped', async () => {
  const classes = 'class A:\n  def f():\n    pass\nclass B:\n  def f():\n    pass\n  def g():\n    pass\n';
  const box = new Sandbox({ 'm.py': classes });
  const client = await connect(box);
  const change = '-    pass\n+    return\n';
  const refusal = (patch: string) => client.fails('invalid_request', 'edit', { patch });
  expect(await refusal(`${header}@@\n${change}`)).toContain('3 times, on lines 3, 6, 8');
  expect(await refusal(`${header}@@ -3,4 +3,4 @@\n${change}`)).toContain('3 times');
  expect(await refusal(`${header}@@ def f():\n${change}`)).toContain('2 times');
  expect(await refusal(`${header}@@ class B:\n-class A:\n+class C:\n`)).toContain('only above');
  expect(await refusal(`${header}@@ class A:\n-  def g():\n+  def h():\n`)).toContain('only after');
  expect(await refusal(`${header}@@ class A:\n@@ def g():\n${change}`)).toContain('only after');
  expect(await refusal(`${header}@@\n-class  A:\n+class C:\n`)).toContain('white space');
  expect(await refusal(`${header}@@\n+import os\n`)).toContain('Nothing says where');
  expect(await refusal(`${header}@@\n-class A:\n+class C:\n...\n${change}`)).toContain('line 6, "..."');
  expect(await refusal(`*** Begin Patch\n*** Update File: m.py\n-class A:\n+cla`)).toContain('End Patch');
  await client.fails('operation_not_supported', 'edit', {
    patch: `${header}@@\n-class A:\n+class C:\nBinary files a/x.png and b/x.png differ\n`,
  });
  expect(box.read('m.py')).toBe(classes);
  await client.ok('edit', { patch: envelope(`*** Update File: m.py\n@@ class B\n@@   def f():\n${change}`) });
  expect(box.read('m.py')).toBe(classes.replace('pass\n  def g', 'return\n  def g'));
});

test('Begin Patch and diff -N add, delete and move files, within the scope', async () => {
  const box = new Sandbox({ 'app/old.py': 'a\nb\n', 'app/gone.bin': '\0', 'app/x': 'x\n', 'app/.env': 'KEY=1\n' });
  const client = await connect(box);
  const before = box.snapshot();
  const move = (from: string, to: string) => `*** Update File: ${from}\n*** Move to: ${to}\n`;
  const failure = (code: string, body: string) => client.fails(code, 'edit', { cwd: 'app', patch: envelope(body) });
  await failure('already_exists', move('old.py', 'x'));
  await failure('permission_denied', move('.env', 'plain.txt'));
  await failure('permission_denied', move('x', '../../outside'));
  await failure('operation_not_supported', '*** Add File: report.docx\n+text\n');
  const { data } = await client.ok('edit', {
    cwd: 'app',
    patch: envelope(
      `*** Add File: n.txt\n+1\n\n+3\n*** Delete File: gone.bin\n${move('old.py', 'lib/new.py')}@@\n+c\n`,
    ),
  });
  expect(fs.readdirSync(box.path('app')).toSorted()).toEqual(['.env', 'lib', 'n.txt', 'x']);
  expect([box.read('app/n.txt'), box.read('app/lib/new.py')]).toEqual(['1\n\n3\n', 'a\nb\nc\n']);
  await client.ok('undo', { undo_id: data.undo_id });
  expect(box.snapshot()).toEqual(before);

  const [never, now] = ['\t1969-12-31 16:00:00.000000000 -0800', '\t2026-05-01 09:00:00.000000000 +0000'];
  await client.ok('edit', {
    cwd: 'app',
    patch: `diff -ruN v1/x v2/x\n--- v1/x${now}\n+++ v2/x${never}\n@@ -1 +0,0 @@\n-x\ndiff -ruN v1/y v2/y\n--- v1/y${never}\n+++ v2/y${now}\n@@ -0,0 +1 @@\n+y\n`,
  });
  expect([box.exists('app/x'), box.read('app/y')]).toEqual([false, 'y\n']);
});

test("a series of git's own mails gives git's own tree", async () => {
  const lines = (name: string) => Array.from({ length: 12 }, (_, index) => `${name} line ${index}\n`).join('');
  const box = new Sandbox({ 'a b.txt': lines('a'), c: lines('c'), run: 'x\n', 'é.bin': '\0\x01', gone: '-- x\n' });
  box.commitAll();
  const start = box.git('rev-parse', 'HEAD').trim();
  box.git('mv', 'a b.txt', 'd e.txt');
  box.git('mv', 'é.bin', 'ü.bin');
  box.write({
    'd e.txt': `${lines('a')}more\n`,
    fresh: 'one\n',
    copy: `${lines('c')}copied\n`,
    c: `top\n${lines('c')}`,
  });
  box.commitAll('First\n\n- a list\n+ of things\n@@ and this');
  box.git('rm', 'gone');
  box.write({ fresh: 'one\ntwo', 'a b.txt': 'again\n', 'd e.txt': `${lines('a')}most\n` });
  fs.chmodSync(box.path('run'), 0o755);
  box.commitAll('Second');
  const tree = box.git('rev-parse', 'HEAD^{tree}');
  const patches = [
    box.git('format-patch', '--stdout', '-C', start),
    box.git('format-patch', '--stdout', '--signature=Regards', start),
    box.git('log', '--patch', '--reverse', '--no-prefix', `${start}..`),
    box.git('diff', '--src-prefix=before/', '--dst-prefix=after/', start),
  ];
  const client = await connect(box);
  for (const patch of patches) {
    box.git('reset', '--hard', start);
    const { data } = await client.ok('edit', { patch });
    box.git('add', '--all');
    expect(box.git('write-tree')).toBe(tree);
    await client.ok('undo', { undo_id: data.undo_id });
    box.git('add', '--all');
    expect(box.git('status', '--short')).toBe('');
  }
});

test('one diff may swap two names', async () => {
  const box = new Sandbox({ a: 'a', b: 'b' });
  const rename = (from: string, to: string) => `diff --git a/${from} b/${to}\nrename from ${from}\nrename to ${to}\n`;
  await (await connect(box)).ok('edit', { patch: rename('a', 'b') + rename('b', 'a') });
  expect([box.read('a'), box.read('b')]).toEqual(['b', 'a']);
});

test("a repository's diff applies from a root above it or within it", async () => {
  const box = new Sandbox({ 'pkg/app/x': '1\n', x: 'top\n' }).commitAll();
  box.write({ 'pkg/app/x': '2\n', 'pkg/app/y': 'y\n' });
  box.git('add', '--all');
  const patch = box.git('diff', '--cached');
  for (const [root, cwd] of [['pkg/app'], ['.', 'pkg'], ['.', '.']]) {
    box.git('reset', '--hard');
    await (await connect(box, { args: [box.path(root!)] })).ok('edit', { patch, cwd });
    box.git('add', '--all');
    expect(box.git('diff', '--cached')).toBe(patch);
  }
});

test('a line that lacks its mark is never dropped, and a patch that looks cut off says so', async () => {
  const box = new Sandbox({ f: 'a\nb\nc\n' });
  const client = await connect(box);
  const old = '--- a/f\n+++ b/f\n';
  for (const patch of [
    ...['@@ -1,3 +1,5 @@', '@@ -1,1 +1,1 @@', '@@'].map((line) => `${old}${line}\n a\n-b\n+if (x) {\n+  y();\n}\n c\n`),
    '--- /dev/null\n+++ b/n.py\n@@ -0,0 +1,5 @@\n+def f():\n+    x = 1\n\ndef g():\n    return 2\n',
  ])
    expect(await client.fails('invalid_request', 'edit', { patch })).toMatch(/belongs to no hunk: line \d, "(}|def g)/);
  expect([box.read('f'), box.exists('n.py')]).toEqual(['a\nb\nc\n', false]);
  await client.ok('edit', { patch: '--- /dev/null\n+++ b/n\n@@ -0,0 +1,2 @@\n+a\n+b\n\n+c\n' });
  expect(box.read('n')).toBe('a\nb\n\nc\n');
  expect((await client.ok('edit', { patch: `${old}@@ -1,3 +1,3 @@\n-a\n-b\n-c\n+A` })).text).toContain('cut off');
});

const added = (name: string) => `--- /dev/null\n+++ b/${name}\n@@ -0,0 +1 @@\n+new\n`;
const deleted = (name: string) => `--- a/${name}\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n`;
const renamed = (from: string, to: string) =>
  `diff --git a/${from} b/${to}\nsimilarity index 100%\nrename from ${from}\nrename to ${to}\n`;

test.each([
  [deleted('f') + added('f/g') + added('f/h/i'), { 'f/g': 'new\n', 'f/h/i': 'new\n' }],
  [added('d') + deleted('d/a') + deleted('d/e/b'), { d: 'new\n' }],
  [renamed('f', 'f/main'), { 'f/main': 'old\n' }],
  [renamed('d/a', 'd') + renamed('d/e/b', 'f/b') + renamed('f', 'g'), { d: 'old\n', 'f/b': 'old\n', g: 'old\n' }],
])('a patch turns a file into a folder, or back: %#', async (patch, files) => {
  const box = new Sandbox({ f: 'old\n', 'd/a': 'old\n', 'd/e/b': 'old\n' });
  const [client, before] = [await connect(box), box.snapshot()];
  await client.ok('edit', { patch, dry_run: true });
  expect(box.snapshot()).toEqual(before);
  const { undo_id } = (await client.ok('edit', { patch })).data;
  for (const [name, content] of Object.entries(files)) expect(box.read(name)).toBe(content);
  const after = box.snapshot();
  const redo = (await client.ok('undo', { undo_id })).data;
  expect(box.snapshot()).toEqual(before);
  await client.ok('undo', { undo_id: redo.undo_id });
  expect(box.snapshot()).toEqual(after);
});

test('such a patch takes no other file with the folder, and makes no git directory', async () => {
  const box = new Sandbox({ f: 'old\n', 'd/a': 'old\n', 'd/mine': 'old\n' });
  const [client, before] = [await connect(box), box.snapshot()];
  expect(await client.fails('already_exists', 'edit', { patch: added('d') + deleted('d/a') })).toContain('d/mine');
  await client.fails('already_exists', 'edit', { patch: deleted('f') + added('f') + added('f/g') });
  const patch = deleted('f') + ['f/HEAD', 'f/objects/x', 'f/refs/x'].map(added).join('');
  await client.fails('permission_denied', 'edit', { patch });
  await client.fails('confirmation_required', 'edit', { patch: deleted('f') + added('f/.vscode/tasks.json') });
  expect(box.snapshot()).toEqual(before);
});
