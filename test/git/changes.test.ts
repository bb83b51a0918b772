import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit, refused, words } from './support.ts';

test('branch, edit, commit, rebase, conflict, resolve and push', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'one\n', '.gitignore': 'remote.git\n' }).commitAll();
  sandbox.git('init', '--bare', 'remote.git');
  sandbox.git('remote', 'add', 'origin', sandbox.path('remote.git'));
  const client = await connect(sandbox, { answer: () => 'accept' });

  expect((await git(client, 'switch -c feature')).text).toContain('On branch feature.');
  await client.ok('edit', { path: 'a.txt', edits: [{ old_text: 'one', new_text: 'mine' }] });
  await git(client, 'commit -am Mine');
  await git(client, 'switch -');
  commit(sandbox, 'Theirs', { 'a.txt': 'theirs\n' });
  await git(client, 'checkout feature');

  const stopped = await client.ok('execute_git', { args: ['rebase', 'main'] });
  expect(stopped.data.exit_code).toBe(1);
  expect(stopped.text).toMatch(/HEAD is detached\. Conflicts: a\.txt\..*`rebase --continue`.*`rebase --abort`/);
  await client.ok('write', { path: 'a.txt', content: 'both\n', overwrite: true });
  expect((await git(client, 'add a.txt')).text).toContain('The rebase is unfinished');
  expect((await git(client, 'rebase --continue')).text).toContain('[On branch feature.]');
  await git(client, 'push -u origin feature');
  expect(client.questions).toEqual([expect.stringContaining(sandbox.path('remote.git'))]);
  expect(sandbox.git('-C', 'remote.git', 'log', '--format=%s', 'feature')).toBe('Mine\nTheirs\nInitial commit\n');
  expect(sandbox.git('-C', 'remote.git', 'show', 'feature:a.txt')).toBe('both\n');
});

test("with nothing denied, changing commands print and do what git's do", async () => {
  const [ours, theirs] = [new Sandbox(), new Sandbox()];
  const client = await connect(ours, { args: ['--allow', 'git-force'] });
  theirs.env.GIT_EDITOR = ':';
  const story = `init -q|>a.txt|>d/b.txt|add a.txt|add -Av|commit -m One|tag -am Tag v1|branch old|checkout -b side|>d/b.txt|>c.txt|add d c.txt
commit -m Two|mv -v c.txt d|commit -m Three|switch main|>a.txt|>u.txt|stash -u|stash pop|commit -m Four a.txt|clean -n|clean -fd|cherry-pick side~1
revert --no-edit HEAD|reset --soft HEAD~1|reset|checkout -- .|clean -f|reset --hard HEAD~1|merge side -m Merge|rm -r d|restore --staged d|restore d
checkout v1 -- d/b.txt|stash push -m Kept|stash apply|stash drop|commit -a --amend --no-edit|switch old|>d/b.txt|commit -am Clash|merge side|merge --abort
cherry-pick v1..side|cherry-pick --abort|rebase side|rebase --skip|switch --detach v1|branch -m old older|branch -D older|tag -d v1|stash clear|add none`;
  const plain = (text: string) => text.replace(/\b[\da-f]{7,40}\b/g, 'ID').replace(/^ Date: .*/m, '');
  for (const [step, line] of story.split(/[|\n]/).entries()) {
    if (line.startsWith('>')) {
      for (const sandbox of [ours, theirs]) sandbox.write({ [line.slice(1)]: `step ${step}\n` });
      continue;
    }
    const { data } = await client.ok('execute_git', { args: words(line) });
    const real = realGit(theirs, words(line));
    expect([plain(data.stdout), plain(data.stderr), data.exit_code], line).toEqual([
      plain(real.stdout),
      plain(real.stderr),
      real.exit_code,
    ]);
  }
  const stateOf = (sandbox: Sandbox) => sandbox.git('log', '--branches', '--format=%T %s').split('\n').toSorted();
  expect(stateOf(ours)).toEqual(stateOf(theirs));
});

test('undo brings back what a command discarded, in the files and in the index', async () => {
  const sandbox = new Sandbox({
    'a.txt': 'a',
    'gone.txt': 'g',
    'quiet.txt': 'q',
    '.gitignore': 'local.cfg\nout\n',
  }).commitAll();
  sandbox.git('switch', '-c', 'side');
  sandbox.write({ 'local.cfg': 'committed', out: 'a file' });
  sandbox.git('add', '-f', '.');
  sandbox.commitAll();
  sandbox.git('switch', 'main');
  sandbox.write({ 'a.txt': 'staged', 'new.txt': 'only staged', 'local.cfg': 'ignored', 'out/build.o': 'built' });
  sandbox.git('add', '.');
  sandbox.git('rm', 'gone.txt');
  sandbox.git('update-index', '--assume-unchanged', 'quiet.txt');
  sandbox.write({ 'a.txt': 'unstaged', 'u/v.txt': 'untracked', 'quiet.txt': 'edited unseen' });
  const client = await connect(sandbox);
  const state = () => [Object.entries(sandbox.snapshot('.', /^\.git\//)), sandbox.git('ls-files', '-s')];
  const before = state();
  for (const line of [
    'reset --hard',
    'restore .',
    'restore --staged .',
    'reset',
    'checkout HEAD -- a.txt',
    'clean -fdx',
    'rm -f a.txt',
    'mv -f a.txt new.txt',
    'checkout side -- .',
  ]) {
    const { data } = await git(client, line);
    expect(state(), line).not.toEqual(before);
    await client.ok('undo', { undo_id: data.undo_id });
    expect(state(), line).toEqual(before);
  }
  const { data } = await git(client, 'switch side');
  expect(sandbox.read('local.cfg')).toBe('committed');
  expect((await client.ok('undo', { undo_id: data.undo_id })).text).toContain('HEAD goes back to branch main');
  expect([sandbox.read('local.cfg'), sandbox.read('out/build.o')]).toEqual(['ignored', 'built']);
});

test('a linked work tree works as cwd, and its ignored files survive its removal', async () => {
  const sandbox = new Sandbox({ '.gitignore': '*.log\nlinked\n', 'd/a.txt': 'a' }).commitAll();
  const client = await connect(sandbox);
  await git(client, 'worktree add -b work linked');
  sandbox.write({ 'linked/d/a.txt': 'b', 'linked/run.log': 'kept' });
  await git(client, 'commit -am Work', 'linked/d');
  expect(sandbox.git('log', '-1', '--format=%an %s', 'work')).toBe('Test Work\n');
  const { data } = await git(client, 'worktree remove linked');
  expect(sandbox.exists('linked')).toBe(false);
  await client.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.read('linked/run.log')).toBe('kept');
  await refused(client, 'permission_denied', 'worktree add ../outside');
});

test('dropping a branch or a stash needs no git-force, since undo brings it back', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' }).commitAll();
  sandbox.git('branch', 'merged');
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Side', { 'a.txt': 'b' });
  sandbox.git('switch', 'main');
  sandbox.write({ 'a.txt': 'c' });
  sandbox.git('stash');
  const client = await connect(sandbox);
  for (const line of [
    'branch -D side',
    'branch -df side',
    'branch -f side main',
    'branch -M merged side',
    'switch -C side',
    'checkout -B side',
    'stash drop',
    'stash clear',
  ]) {
    const before = sandbox.git('for-each-ref');
    const { undo_id } = (await git(client, line)).data;
    expect(sandbox.git('for-each-ref'), line).not.toBe(before);
    await client.ok('undo', { undo_id });
    expect(sandbox.git('for-each-ref'), line).toBe(before);
  }
});

test('a command that would open an editor fails at once with the reason', async () => {
  const client = await connect(new Sandbox().commitAll());
  for (const line of ['commit --allow-empty', 'commit --amend', 'tag -a v1'])
    expect(await refused(client, 'invalid_request', line)).toContain('would open an editor');
});

test("the user's interactive rebase is not continued past an exec step", async () => {
  needs("git's shell");
  const sandbox = new Sandbox().commitAll();
  commit(sandbox, 'Two', { 'a.txt': 'a' });
  sandbox.git('-c', `sequence.editor=printf 'break\\nexec touch ran\\n' >`, 'rebase', '-i', 'HEAD~1');
  await refused(await connect(sandbox), 'operation_not_supported', 'rebase --continue');
  expect(sandbox.exists('ran')).toBe(false);
});

test('the reply says where HEAD stands', async () => {
  const sandbox = new Sandbox({ 'a.txt': 'a' });
  sandbox.git('init');
  const client = await connect(sandbox);
  for (const [line, state] of [
    ['add a.txt', 'On branch main.'],
    ['commit -m One', 'On branch main.'],
    ['switch -t -c side main', 'On branch side.'],
    ['commit --allow-empty -m Two', 'On branch side, 1 ahead of and 0 behind main.'],
    ['switch --detach main', 'HEAD is detached.'],
    ['switch main', 'On branch main.'],
    ['commit --allow-empty -m Three', 'On branch main.'],
    ['switch side', 'On branch side, 1 ahead of and 1 behind main.'],
  ] as const)
    expect((await git(client, line)).text, line).toContain(`[${state}]`);
});
