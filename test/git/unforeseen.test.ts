import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { git, gitIsBefore, refused, words } from './support.ts';
import { shell } from './untidy.ts';

/** `c` commits all. `fork` makes `side` and `main` differ by two scripts. `clash` gives them a conflict in `a` too. */
function repository(script: string) {
  const sandbox = new Sandbox({ a: 'a', b: 'b', 'src/x': 'x\n'.repeat(9), 'vault/MARKER': 'old' }).commitAll();
  sandbox.write({ '.git/info/exclude': '*.log\n*~*\nout\n' });
  shell(
    sandbox,
    `c() { git add -A; git commit -qm Next; }
     fork() { git switch -qc side; eval "$1"; c; git switch -q main; eval "$2"; c; }
     clash() { fork "echo side > a; $1" "echo main > a; $2"; }
     new() { mkdir -p "$(dirname "$1")"; echo new > "$1"; git add -f "$1"; }
     fix() { echo fixed > a; git add a; }
     ${script}`,
    '.',
  );
  return sandbox;
}

const state = (sandbox: Sandbox) =>
  shell(sandbox, 'git for-each-ref; git status -sb; git stash list; git ls-files -s; git diff', '.');
const denying = (sandbox: Sandbox, glob = 'vault') => connect(sandbox, { args: ['--deny', glob] });

const autostashed = 'clash; new n.log; git merge --autostash side || fix';
const [moved, added] = ['git mv src lib', 'new src/n.log'];

test.for<[line: string, file: string, script: string]>([
  ['commit --no-edit', 'n.log', autostashed],
  ['merge --continue', 'lib/n.log', `clash '${moved}'; ${added}; git merge --autostash side || fix`],
  ['merge side', 'd~side', `fork 'new d' 'new d/y'`],
  ['stash pop', 'd~Stashed changes', 'new d; git stash -q; new d/y; c'],
  ['stash pop', 'lib/n.log', `${added}; git stash -q; ${moved}; c`],
  ['merge side', 'lib/out/n', `fork 'new src/y; new src/out/n' '${moved}'`],
  ['merge side', 'lib/out', `fork '${moved}' 'new src/y; new src/out/n'`],
  ['merge side', 'lib/n.log/inner', `fork '${added}' '${moved}'; mkdir src`],
  [
    'cherry-pick --continue',
    'lib/n.log',
    `fork 'echo s > a; c; ${added}' 'echo m > a; ${moved}'; git cherry-pick ..side || fix`,
  ],
  [
    'cherry-pick ..side',
    'lib/n.log',
    `fork '${added}; c; git rm -q src/n.log' '${moved}'; git config merge.directoryRenames true`,
  ],
  [
    'rebase --continue',
    'n.log',
    `git switch -qc topic; new n.log; c; git switch -q main; clash; git merge --no-edit topic; git rebase -r side || fix`,
  ],
])('%s does not lose the ignored %s', async ([line, file, script], { skip }) => {
  // An older git applies a stash by a strategy that leaves such a file alone.
  if (gitIsBefore(37) && script.includes('stash') && file !== 'n.log') skip('needs git 2.37');
  const sandbox = repository(script);
  sandbox.write({ [file]: 'precious' });
  const start = state(sandbox);
  const client = await connect(sandbox);
  const { undo_id } = (await client.ok('execute_git', { args: words(line) })).data;
  expect(shell(sandbox, `cat '${file}' 2>&1 || true`, '.')).not.toBe('precious');
  await client.ok('undo', { undo_id });
  expect([sandbox.read(file), state(sandbox)]).toEqual(['precious', start]);

  const reply = await (await denying(sandbox, file)).call('execute_git', { args: words(line) });
  expect(sandbox.read(file)).toBe('precious');
  expect(reply.text).toMatch(state(sandbox) === start ? /changed nothing/ : /were put back/);
});

test('am does not go on with a rebase', async () => {
  const sandbox = repository('clash; git rebase --apply side || true');
  const start = state(sandbox);
  await refused(await connect(sandbox), 'invalid_request', 'am --skip');
  expect(state(sandbox)).toBe(start);
});

test('rerere names no denied file, and undo takes back what it recorded', async () => {
  const sandbox = repository(`git config rerere.enabled true; clash 'echo s > vault/MARKER' 'echo m > vault/MARKER'
    git merge side || fix; git checkout -q --ours vault; git add vault`);
  const client = await denying(sandbox);
  const { text, data } = await git(client, 'commit --no-edit');
  expect(text).not.toContain('MARKER');
  const recorded = () => shell(sandbox, 'ls .git/rr-cache/*', '.');
  expect(recorded()).toContain('postimage');
  await client.ok('undo', { undo_id: data.undo_id });
  expect(recorded()).not.toContain('postimage');
  expect((await git(await connect(sandbox), 'commit --no-edit')).text).toContain('MARKER');
});

test('undo of a reset brings back the conflicts that checkout -m can recreate', async () => {
  const sandbox = repository(`clash 'echo s > b' 'git rm -q b'; git merge side || fix; git rm -q b`);
  const resolved = () => sandbox.git('ls-files', '--resolve-undo');
  const start = [state(sandbox), resolved()];
  const client = await connect(sandbox);
  const { undo_id } = (await git(client, 'reset --hard')).data;
  expect(resolved()).toBe('');
  await client.ok('undo', { undo_id });
  expect([state(sandbox), resolved()]).toEqual(start);
  await git(client, 'checkout -m a');
  expect(sandbox.read('a')).toContain('<<<<<<<');
});

test('a denied file that the config names, a denied work tree and a denied change do not show', async () => {
  const sandbox = repository(`printf 'a MARKER\\nb $MARKER\\n' > vault/attributes; echo '[xMARKER].tmp' > vault/ignore
    git config core.attributesFile "$PWD/vault/attributes"; git config core.excludesFile vault/ignore
    git worktree add -q vault/MARKER-tree -b tree; rm -r vault/MARKER-tree; echo new > vault/MARKER`);
  const [narrow, full] = [await denying(sandbox), await connect(sandbox)];
  for (const line of [
    'check-attr -a a',
    'check-ignore -v x.tmp',
    'worktree prune -n -v',
    'diff',
    'describe --always --dirty=MARKER',
  ]) {
    expect((await git(narrow, line)).text, line).not.toContain('MARKER');
    expect((await git(full, line)).text, line).toContain('MARKER');
  }
});

test('a submodule is not called dirty for denied files', async () => {
  const sandbox = repository(`git clone -q . sub; git -c protocol.file.allow=always submodule add -q ./sub sub; c
    echo new > sub/vault/MARKER; echo new > sub/vault/new`);
  const [narrow, full] = [await denying(sandbox), await connect(sandbox)];
  const lines = ['status', 'status --porcelain=2', 'diff', 'describe --always --dirty'];
  for (const line of lines) {
    expect((await git(narrow, line)).data.stdout, line).not.toMatch(/sub|dirty/);
    expect((await git(full, line)).data.stdout, line).toMatch(/sub|dirty/);
  }
  for (const line of ['commit --dry-run', 'commit -m Empty', 'status --ignore-submodules=none']) {
    expect((await narrow.ok('execute_git', { args: words(line) })).text, line).not.toContain('content');
    expect((await full.ok('execute_git', { args: words(line) })).text, line).toContain('modified content');
  }
  sandbox.write({ 'sub/new': '' });
  expect((await git(narrow, 'status')).text).toContain('sub (untracked content)');
  expect((await git(narrow, 'status -s')).data.stdout).toBe(' ? sub\n');
  shell(sandbox, 'rm sub/new; git rm -qf .gitmodules; git commit -qm Unnamed', '.');
  expect((await git(narrow, 'status')).data.stdout).not.toContain('sub');
  sandbox.write({ 'sub/a': 'edited' });
  expect((await git(narrow, 'status')).text).toContain('sub (modified content)');
});

test('a denied conflict is not passed off as resolved', async () => {
  const sandbox = repository(`fork 'echo s > vault/MARKER' 'echo m > vault/MARKER'; git merge side || true`);
  const client = await denying(sandbox);
  const { text } = await git(client, 'status');
  expect(text).toContain('until the user resolves it');
  expect(text).not.toMatch(/MARKER|conflicts fixed|git commit/);
  expect(await refused(client, 'permission_denied', 'log --merge -p')).toContain('HEAD...MERGE_HEAD');
  await git(client, 'log -p HEAD...MERGE_HEAD');
  await git(await connect(sandbox), 'log --merge -p');
});

test("a client pops its own stash beside the user's staged change", async () => {
  const sandbox = repository('echo staged > vault/MARKER; git add vault; echo mine > b');
  const start = state(sandbox);
  const client = await denying(sandbox);
  await git(client, 'stash push -- b');
  expect((await git(client, 'stash pop')).text).not.toContain('MARKER');
  expect(state(sandbox)).toBe(start);
  await git(client, 'stash push -- b');
  sandbox.git('reset', '--hard');
  expect(await refused(client, 'permission_denied', 'stash pop')).toContain('undo');
});

test('a refused pull takes its fetch back, and a refusal after other steps names them', async () => {
  const sandbox =
    repository(`git clone -q . out; git remote add origin "$PWD/out"; git fetch -q; git branch -qu origin/main
    cd out; echo new > vault/MARKER; c`);
  const start = state(sandbox);
  const args = ['--allow', 'git-network'];
  const narrow = await connect(sandbox, { args: [...args, '--deny', 'vault'] });
  expect(await refused(narrow, 'permission_denied', 'pull')).toContain('changed nothing');
  expect(state(sandbox)).toBe(start);

  shell(
    sandbox,
    `cd out; git config -f .gitmodules submodule.s.path s; git config -f .gitmodules submodule.s.url x
    git add .gitmodules; git commit -qm Modules`,
    '.',
  );
  const client = await connect(sandbox, { args });
  await git(client, 'pull');
  shell(
    sandbox,
    'git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),s; git config -f .gitmodules submodule.s.url "$HOME"',
    '.',
  );
  expect(await refused(client, 'permission_denied', 'submodule update --init')).toMatch(/stands \(undo_id: /);
});

test('a conflict in a protected file needs a confirmation', async () => {
  const sandbox = repository(`new .env; c; fork 'echo K=s > .env' 'echo K=m > .env'`);
  expect(await refused(await connect(sandbox), 'confirmation_required', 'merge side')).toContain('conflict in .env');
  expect(sandbox.read('.env')).toBe('K=m\n');
  await (await connect(sandbox, { answer: () => 'accept' })).ok('execute_git', { args: ['merge', 'side'] });
  expect(sandbox.read('.env')).toContain('<<<<<<<');
});
