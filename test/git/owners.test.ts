// A server that modes and owners bind, and files whose status alone has changed.
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, words } from './support.ts';
import { shell } from './untidy.ts';

test.each([0o000, 0o444])('git names nothing in a denied folder of mode %i', async (mode) => {
  needs('modes');
  if (process.getuid!() === 0) needs("another user's files");
  const sandbox = new Sandbox({ 'my vault/a MARK': '1', 'my vault/MARK/x': '1', 'my vault/n\nMARK': '1' });
  sandbox.write({ 'lib/in/MARK': '1', 'shut/seen': '1', a: '1' });
  shell(sandbox, 'git init -q; git add .; git commit -qm One', 'lib');
  sandbox.commitAll().git('branch', 'side');
  sandbox.write({ a: '2', 'my vault/new MARK': '' });
  const entries = () => sandbox.git('ls-files', '-s', 'my vault');
  const before = entries();
  const folders = ['my vault', 'lib/in', 'shut'].map((name) => sandbox.path(name));
  for (const folder of folders) fs.chmodSync(folder, mode);
  onTestFinished(() => folders.forEach((folder) => fs.chmodSync(folder, 0o755)));
  const client = await connect(sandbox, { args: ['--deny', 'my vault', '--deny', 'lib/in'], unprivileged: true });
  const lines = `status|status -- :!MARK|ls-files -m -d|describe --always --dirty|clean -nd|add -A|commit --dry-run
    commit -am Two|reset|reset --hard|restore .|stash -u|switch side|rebase main|checkout -f main`;
  for (const line of lines.split(/\||\n */))
    expect((await client.call('execute_git', { args: words(line) })).text, line).not.toMatch(/MARK|vault|\bin\//);
  expect(entries()).toBe(before);
  const full = await connect(sandbox, { unprivileged: true });
  expect((await git(full, 'status')).text).toContain('my vault/a MARK: Permission denied');
  expect((await git(client, 'ls-files -d shut')).text).toContain('shut/seen');
});

test('git does not write anew a closed file that has only been touched', async () => {
  needs('modes');
  const sandbox = new Sandbox({ 'vault/x': 'x', fixed: 'f', 'src/a': '1' }).commitAll();
  sandbox.git('branch', 'side');
  commit(sandbox, 'Two', { 'src/a': '2' });
  const file = sandbox.permissions({ narrow: { read: ['/*'], write: ['src'], execute: ['.'] } }, { deny: ['vault'] });
  const client = await connect(sandbox, { args: ['--permissions', file, '--client', 'narrow'] });
  const closed = ['vault/x', 'fixed'].map((name) => sandbox.path(name));
  const status = () =>
    closed.map((each) => fs.statSync(each)).map(({ ino, mode, mtimeMs, ctimeMs }) => [ino, mode, mtimeMs, ctimeMs]);
  const lines = `restore .|restore -SW -s HEAD .|checkout -- .|checkout HEAD .|reset --hard|checkout -f|stash
    switch -m main|switch --discard-changes side|reset --hard main`;
  for (const [index, line] of lines.split(/\||\n */).entries()) {
    for (const each of closed) {
      fs.chmodSync(each, 0o600);
      fs.utimesSync(each, index + 1, index + 1);
    }
    sandbox.write({ 'src/a': 'edited' });
    const before = status();
    const { undo_id } = (await git(client, line)).data;
    expect(status(), line).toEqual(before);
    if (line.startsWith('switch -m')) continue;
    expect(sandbox.read('src/a'), line).not.toBe('edited');
    await client.ok('undo', { undo_id });
    expect(status(), `undo ${line}`).toEqual(before);
  }
});

test.each([
  ['757', 'mv src lib|commit -m Move|mv lib pkg'],
  ['1777', 'clean -fd'],
  ['1777', 'stash -u'],
  ['1777', 'worktree remove tree'],
])("another user's folders of mode %s stay theirs when `%s` is undone", async (mode, lines) => {
  needs("another user's files");
  const sandbox = new Sandbox({ 'src/deep/a': 'a' }).commitAll();
  sandbox.write({ 'src/new/b': 'b' });
  if (lines.startsWith('worktree')) sandbox.git('worktree', 'add', 'tree');
  const folders = '$(find . -name .git -prune -o -type d -path "./*" -print | sort)';
  shell(sandbox, `chown 1234:1234 ${folders}; chmod ${mode} ${folders}`, '.');
  const state = () => [sandbox.git('status', '-s'), shell(sandbox, `stat -c '%n %u %a' ${folders}`, '.')];
  const before = state();
  const client = await connect(sandbox, { unprivileged: true });
  let ids: string[] = [];
  for (const line of lines.split('|')) ids.push((await client.ok('execute_git', { args: words(line) })).data.undo_id);
  // Undo, redo, and undo again.
  for (let turn = 0; turn < 3; turn++) {
    const done = ids.toReversed();
    ids = [];
    for (const undo_id of done) ids.push((await client.ok('undo', { undo_id })).data.undo_id);
  }
  expect(state()).toEqual(before);
  expect(sandbox.read('src/new/b')).toBe('b');
});
