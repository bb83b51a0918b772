import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { eventually } from '../support/piped.ts';
import { Sandbox } from '../support/sandbox.ts';
import { commit, git, realGit, refused, words } from './support.ts';
import { shell, wrapGit } from './untidy.ts';

test.each(['switch', 'merge'])('a %s of a branch that moves after it was judged is taken back whole', async (name) => {
  const sandbox = new Sandbox({ a: 'a', 'vault/x': 'old' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Open', { a: 'side' });
  sandbox.git('switch', '-c', 'closed');
  commit(sandbox, 'Closed', { 'vault/x': 'new', 'vault/y': 'new' });
  sandbox.git('switch', 'main');
  wrapGit(sandbox, `[ "$1" != ${name} ] || "$git" branch -f side closed`);
  const client = await connect(sandbox, { args: ['--deny', 'vault'] });
  await refused(client, 'permission_denied', `${name} side`);
  expect([sandbox.read('a'), sandbox.read('vault/x'), sandbox.exists('vault/y')]).toEqual(['a', 'old', false]);
  expect(sandbox.git('status', '-sb')).toBe('## main\n');
});

test("git's warnings quote no line of a hidden .gitattributes", async () => {
  const sandbox = new Sandbox({ 'docs/.gitattributes': '* $MARKER\n[attr]MARKER x\n', 'docs/a': 'a' }).commitAll();
  sandbox.write({ 'docs/a': 'b' });
  expect(realGit(sandbox, ['diff']).stderr).toContain('MARKER');
  const client = await connect(sandbox, { args: ['--deny', 'docs/.gitattributes'] });
  for (const line of ['diff', 'add docs/a', 'commit -m Two', 'show'])
    expect((await git(client, line)).text, line).not.toContain('MARKER');
});

test('near a denied path, only the messages of git that are known to be safe are passed on', async () => {
  const sandbox = new Sandbox({ a: 'a', 'vault/x': 'old' }).commitAll();
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Open', { a: 'side' });
  sandbox.git('switch', 'main');
  sandbox.write({ a: 'edited', 'vault/x': 'edited' });
  // A later git may have any new message.
  wrapGit(sandbox, `[ "$1" != switch ] || echo 'note: it holds MARKER' >&2`);
  const reason = async (args: string[]) =>
    (await (await connect(sandbox, { args })).ok('execute_git', { args: ['switch', 'side'] })).data.stderr;
  const own = realGit(sandbox, ['switch', 'side']).stderr;
  expect(await reason([])).toBe(own);
  expect(await reason(['--deny', 'vault'])).toBe(own.replace('note: it holds MARKER\n', ''));
  expect(own).toMatch(/MARKER\nerror: Your local changes.*\n\ta\n/);
});

test.each([
  'reset --hard HEAD~1',
  'commit -am Three',
  'branch -D side',
  'stash drop',
  'switch -c fresh side',
  'rebase --autostash side',
])('%s is undone though the server was killed as it ran', async (line) => {
  needs('signals');
  const sandbox = new Sandbox({ a: 'a', b: 'b' }).commitAll();
  shell(
    sandbox,
    `git switch -qc side; echo s > s; git add s; git commit -qm Side; git switch -q main
     echo two > a; git commit -qam Two; echo stashed > b; git stash -q; echo staged > b; git add b; echo edited > b`,
    '.',
  );
  const state = () => shell(sandbox, 'git for-each-ref; git status -sb; git stash list; git ls-files -s; cat ?', '.');
  const start = state();
  const { PATH } = sandbox.env;
  wrapGit(sandbox, `if [ "$1" = ${words(line)[0]} ]; then "$git" "$@"; kill -9 $PPID; exit; fi`);
  const client = await connect(sandbox, { daemon: false });
  sandbox.env.PATH = PATH!;
  await expect(client.call('execute_git', { args: words(line) })).rejects.toThrow();
  expect(state()).not.toBe(start);

  sandbox.git('tag', 'later');
  const next = await connect(sandbox, { answer: () => 'accept' });
  await next.ok('undo', { undo_id: await eventually(async () => (await next.ok('undo')).data.changes[0].undo_id) });
  expect(next.questions).toEqual([expect.stringContaining('cannot be told from its own. Put back')]);
  sandbox.git('tag', '-d', 'later');
  expect(state()).toBe(start);
});
