import { chmodSync, chownSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, refused, script } from './support.ts';

test('no command and its undo drop an attribute, a group or a mode', async () => {
  needs('extended attributes');
  const { listAttributesSync, setAttributeSync } = await import('@napi-rs/xattr');
  const sandbox = new Sandbox({ 'src/a': 'a', 'src/b': 'a', same: 'same' }).commitAll();
  commit(sandbox, 'Two', { 'src/a': 'b', 'src/b': 'b' });
  sandbox.git('worktree', 'add', 'tree');
  const paths = ['src', 'src/a', 'same', 'tree', 'src/b'].map((name) => join(sandbox.root, name));
  const otherGroup = process.getuid!() === 0 ? 50 : process.getgroups!().at(-1)!;
  for (const each of paths) {
    if (!each.endsWith('/b')) setAttributeSync(each, 'user.note', 'kept');
    chownSync(each, -1, otherGroup);
  }
  chmodSync(paths[3]!, 0o700);
  const marks = () => paths.map((each) => [listAttributesSync(each), statSync(each).gid, statSync(each).mode]);
  const before = marks();
  const client = await connect(sandbox);
  for (const line of ['checkout HEAD~', 'rm -r src', 'worktree remove tree']) {
    let { undo_id } = (await git(client, line)).data;
    for (let turn = 0; turn < 3; turn++) ({ undo_id } = (await client.ok('undo', { undo_id })).data);
    expect(marks(), line).toEqual(before);
  }
  // Git writes a file anew if only its time has changed.
  utimesSync(paths[2]!, 1, 1);
  await git(client, 'reset --hard');
  expect(marks()).toEqual(before);
});

test('undo of a commit takes back what its hook formatted, but not what was saved meanwhile', async () => {
  const sandbox = new Sandbox({ a: 'a', b: 'b' }).commitAll();
  script(sandbox, '.git/hooks/pre-commit', 'echo formatted > a; git add a; echo saved > b');
  sandbox.write({ a: 'work', b: 'work' });
  const client = await connect(sandbox, { args: ['.', '--allow', 'git-hooks'] });
  await client.ok('undo', { undo_id: (await git(client, 'commit -am Two')).data.undo_id });
  expect([sandbox.read('a'), sandbox.read('b')]).toEqual(['work', 'saved\n']);
});

test('git neither moves nor removes a denied folder that holds no file', async () => {
  const sandbox = new Sandbox({ 'src/a': 'a' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  sandbox.git('rm', '-r', 'src');
  commit(sandbox, 'File', { src: 'file' });
  sandbox.git('switch', 'main');
  sandbox.git('worktree', 'add', 'tree');
  for (const name of ['src', 'tree']) mkdirSync(join(sandbox.root, name, 'keys/customer'), { recursive: true });
  const [narrow, wide] = [await connect(sandbox, { args: ['.', '--deny', 'keys'] }), await connect(sandbox)];
  for (const line of ['mv src lib', 'clean -fd src', 'stash push -u -- src', 'switch side', 'worktree remove tree'])
    expect(await refused(narrow, 'permission_denied', line)).not.toContain('customer');
  for (const line of ['mv src lib', 'worktree remove tree']) await git(wide, line);
  expect(statSync(join(sandbox.root, 'lib/keys/customer')).isDirectory()).toBe(true);
});
