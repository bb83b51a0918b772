import fc from 'fast-check';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { flagsIn, gitTable, type CommandName, type GitCommand } from '../../src/tools/git/table.ts';
import { connect } from '../support/client.ts';
import { Sandbox, slashed } from '../support/sandbox.ts';
import { commit, lines, script, words } from './support.ts';

/** In the content of every denied file, and in the names that no command of this test spells out. */
const marker = 'MARKER';
const secret = (version: string) => lines(`${marker} ${version}`);

function plantedRepository() {
  const sandbox = new Sandbox({
    'a.txt': lines('a'),
    'src/b.txt': lines('b'),
    'src/.env': secret('one'),
    'vault/known.txt': secret('one'),
    [`vault/${marker}-old.txt`]: `${lines('freed')}${marker}\n`,
    [`src/${marker} é\n.pem`]: secret('odd'),
    '.gitattributes': '* filter=planted diff=planted merge=planted\n',
    '.gitignore': '*.log\n',
  }).commitAll();
  sandbox.git('tag', 'v1');
  sandbox.git('tag', 'blob', 'HEAD:vault/known.txt');
  sandbox.git('tag', 'tree', 'HEAD:vault');
  sandbox.git('switch', '-c', 'side');
  commit(sandbox, 'Side', { 'side.txt': 'line\n', [`vault/${marker}-side.txt`]: secret('side') });
  sandbox.git('switch', 'main');
  fs.rmSync(sandbox.path(`vault/${marker}-old.txt`));
  commit(sandbox, 'Free', { 'freed.txt': lines('freed'), 'vault/known.txt': secret('two') });
  sandbox.git('merge', '--no-commit', 'side');
  commit(sandbox, 'Merge', { 'src/.env': secret('merged') });
  sandbox.git('branch', 'plain');
  sandbox.git('switch', 'plain');
  commit(sandbox, 'Plain', { 'plain.txt': 'line\n' });
  sandbox.git('switch', 'main');
  sandbox.git('clone', '--bare', '.', 'remote.git');
  sandbox.git('remote', 'add', 'origin', sandbox.path('remote.git'));
  sandbox.write({
    '.git/info/exclude': 'remote.git\n',
    'vault/known.txt': secret('stashed'),
    'a.txt': 'stashed\n',
    [`${marker}-stashed.key`]: secret('u'),
  });
  sandbox.git('stash', '-u');
  sandbox.write({ 'vault/known.txt': secret('staged'), [`src/${marker}-staged.key`]: secret('staged') });
  sandbox.git('add', '.');
  sandbox.write({
    'a.txt': `${lines('a')}edit\n`,
    'u.txt': 'u\n',
    'src/.env': secret('disk'),
    [`${marker}-new.pem`]: secret('new'),
    [`vault/${marker}.log`]: secret('log'),
  });
  return sandbox;
}

function plantPrograms(sandbox: Sandbox) {
  const planted = script(sandbox, '../planted', `echo "$0 $*" >> ${slashed(sandbox.path('../ran'))}; exit 1`);
  const keys = `core.fsmonitor core.pager core.editor core.sshCommand core.askPass sequence.editor pager.log diff.external
    diff.planted.textconv diff.planted.command filter.planted.clean filter.planted.smudge filter.planted.process
    merge.planted.driver gpg.program credential.helper remote.origin.uploadpack remote.origin.receivepack`;
  for (const key of keys.split(/\s+/)) sandbox.git('config', key, planted);
  for (const setting of [
    'log.follow true',
    'log.showSignature true',
    'diff.renames copies',
    'blame.ignoreRevsFile vault/known.txt',
  ])
    sandbox.git('config', ...words(setting));
  for (const hook of ['pre-commit', 'post-checkout', 'post-index-change', 'reference-transaction'])
    fs.symlinkSync(planted, sandbox.path(`.git/hooks/${hook}`));
}

const history = ['', 'v1..main', '-- src', 'tree', 'blob', '-- *.txt', 'stash', 'freed.txt'];
const paths = ['.', 'a.txt', 'src', 'vault/known.txt', '*', ':/ :!a.txt'];
const commits = ['plain', 'side', 'v1', 'HEAD~1', 'tree'];
/** Operands for each command that can meet a path here. The first goes with every single flag. */
const operands: Partial<Record<CommandName, string[]>> = {
  status: ['', ...paths],
  diff: [
    'v1',
    '',
    'v1 HEAD',
    'side...main',
    'v1:vault HEAD:vault',
    'tree HEAD',
    'blob blob',
    'HEAD^!',
    'HEAD HEAD^1 HEAD^2',
    'stash',
    ...paths,
  ],
  log: ['-p --all', '-p --follow freed.txt', ...history],
  show: [
    'HEAD v1 stash',
    '-9 plain',
    ...history,
    'HEAD:vault/known.txt',
    'HEAD:src/../vault/known.txt',
    ':0:src/.env',
    ':src/.env',
    'tree:known.txt',
    'HEAD:src',
    'HEAD:',
    'stash^3',
  ],
  blame: ['freed.txt', 'vault/known.txt', 'v1 -- src/.env', 'HEAD a.txt'],
  grep: ['-e line', '-e line v1', '-e line tree', '-e line HEAD:vault', '-e line -- *', '-e line stash'],
  shortlog: history,
  describe: ['--always', 'blob'],
  'reflog show': ['', 'stash'],
  'rev-parse': ['HEAD', 'HEAD:vault', 'blob'],
  'rev-list': ['HEAD', ...history],
  'merge-base': ['main side'],
  'ls-files': ['', ...paths],
  'ls-tree': ['-r HEAD', 'tree', 'HEAD:src', 'HEAD src/', 'HEAD vault/'],
  'check-ignore': paths,
  remote: [''],
  'remote get-url': ['origin'],
  'stash list': [''],
  'stash show': ['', 'HEAD'],
  'worktree list': [''],
  init: ['fresh', 'vault'],
  add: paths,
  commit: ['-m x', '-m x a.txt', '-m x src', '-m x src/b.txt'],
  branch: ['', 'other', 'other tree', 'plain'],
  tag: ['', 'v2', 'v2 HEAD:src/.env', 'blob'],
  'stash drop': [''],
  'stash clear': [''],
  rm: paths,
  mv: ['src moved', 'vault/known.txt k.txt', 'a.txt vault', 'a.txt c.txt'],
  restore: paths,
  reset: ['v1', '', 'HEAD -- a.txt', 'tree -- .', ...commits],
  clean: ['-f', '-n', ...paths],
  switch: commits,
  checkout: [...commits, 'v1 -- .', 'tree -- .', 'HEAD:vault -- known.txt', ...paths],
  'stash push': ['', ...paths],
  'stash apply': [''],
  'stash pop': [''],
  merge: commits,
  rebase: commits,
  'cherry-pick': commits,
  revert: commits,
  'worktree add': ['copy v1'],
  'worktree remove': ['.'],
  fetch: ['origin', '. blob:refs/replace/x'],
  pull: ['origin side', 'origin plain'],
  push: ['origin main', 'origin blob', 'origin HEAD:vault/known.txt:refs/tags/x'],
  clone: ['. copy'],
  'diff-tree': ['-r -p HEAD~1', 'v1 HEAD', 'tree', '-r stash^3'],
  'format-patch': ['--stdout v1', '--stdout --root HEAD', '--stdout -1 stash^2'],
  'range-diff': ['v1..side v1..main', 'v1 side main', 'side...stash^2'],
  cherry: ['v1'],
  'name-rev': ['HEAD', 'blob'],
  'show-branch': [''],
  'verify-commit': ['HEAD', 'blob'],
  'verify-tag': ['blob'],
  'cat-file': ['HEAD:src', '-p blob', '-p tree', '-p HEAD:src/.env', 'blob blob', '-p stash^3^{tree}', 'tree HEAD:src'],
  'for-each-ref': [''],
  'show-ref': [''],
  'symbolic-ref': ['HEAD'],
  'count-objects': [''],
  version: [''],
  'check-attr': ['diff a.txt', '-a src/.env'],
  'submodule status': [''],
  'sparse-checkout list': [''],
  'bisect log': [''],
  config: ['user.name', '--list'],
  'update-index': ['a.txt', 'src/.env', 'vault/known.txt'],
  apply: ['src/.env'],
  am: ['src/.env'],
  'stash branch': ['stashed'],
  'bisect start': ['HEAD v1'],
  'sparse-checkout set': ['src'],
  'ls-remote': ['origin'],
};

const values: Record<string, string> = {
  '-L': '1,20:freed.txt',
  '-S': 'line',
  '-G': 'line',
  '-e': 'line',
  '--source': 'v1',
  '--format': '%H%N%(raw)%(contents)',
  '--diff-filter': 'AMR',
  '--diff-algorithm': 'patience',
  '--strategy-option': 'theirs',
  '--onto': 'v1',
  '--date': 'iso',
  '--author': 'Test',
};

const table = (Object.entries<GitCommand>(gitTable) as [CommandName, GitCommand][]).filter(
  ([name]) => name in operands,
);
function flagsOf(name: CommandName, command: GitCommand) {
  return flagsIn(`${command.flags} ${command.listing ?? ''}`).map((spec) =>
    spec.value === 'required'
      ? [spec.name, name === 'blame' && spec.name === '-L' ? '1,20' : (values[spec.name] ?? '1')]
      : [spec.name, ...(spec.value === 'next' ? ['HEAD'] : [])],
  );
}

/** Every flag and every operand alone, then seeded mixtures. */
function commandsOf(part: typeof table, mixtures: number) {
  const line = (name: CommandName, flags: string[][], operand: string) => [
    ...words(name),
    ...flags.flat(),
    ...words(operand).filter(Boolean),
  ];
  const alone = part.flatMap(([name, command]) => [
    ...flagsOf(name, command).map((flag) => line(name, [flag], operands[name]![0]!)),
    ...operands[name]!.map((operand) => line(name, [], operand)),
  ]);
  const mixed = fc
    .constantFrom(...part)
    .chain(([name, command]) =>
      fc
        .tuple(
          fc.shuffledSubarray(flagsOf(name, command), { maxLength: Math.min(3, flagsOf(name, command).length) }),
          fc.constantFrom(...operands[name]!),
        )
        .map(([flags, operand]) => line(name, flags, operand)),
    );
  return [...alone, ...fc.sample(mixed, { seed: 6, numRuns: mixtures })];
}

const inspecting = table.filter(([, command]) => command.effect === 'inspects' || command.listing);
const changing = table.filter(([, command]) => command.effect !== 'inspects');

test('no inspection shows a denied file, changes anything, or runs a planted program', async () => {
  const sandbox = plantedRepository();
  expect(sandbox.git('log', '-p', '--all')).toContain(marker);
  plantPrograms(sandbox);
  const client = await connect(sandbox, { args: ['--deny', './vault', '--deny', `${marker}*`] });
  const before = sandbox.snapshot();
  const pending = commandsOf(inspecting, 150);
  let printed = 0;
  const work = async () => {
    for (let args = pending.pop(); args; args = pending.pop()) {
      const { result, data, error } = await client.call('git', { args });
      expect.soft(JSON.stringify(result), args.join(' ')).not.toContain(marker);
      expect.soft(error?.code, args.join(' ')).not.toBe('server_error');
      if (data?.exit_code === 0 && data.stdout !== '') printed++;
    }
  };
  await Promise.all([work(), work()]);
  expect(printed).toBeGreaterThan(400);
  expect(sandbox.exists('../ran') && sandbox.read('../ran')).toBe(false);
  expect(sandbox.snapshot()).toEqual(before);
}, 600_000);

test('no change shows, stages, copies or alters a denied file', async () => {
  const sandbox = plantedRepository();
  const client = await connect(sandbox, {
    args: ['--deny', './vault', '--deny', `${marker}*`, '--allow', 'git-network', '--allow', 'git-force'],
  });
  const isDenied = (name: string) => /^vault|\.(env|pem|key)$/.test(name);
  const state = () => {
    const files = Object.entries(sandbox.snapshot('.', /(^|\/)(\.git|remote\.git)\//));
    return {
      // Git may check out the committed version of a protected file, but these all have local changes.
      denied: files.filter(([name]) => isDenied(name)),
      staged: sandbox
        .git('ls-files', '--stage', '-z')
        .split('\0')
        .filter((entry) => isDenied(entry.split('\t')[1] ?? '')),
      copies: files.filter(([name, content]) => !isDenied(name) && content.includes(marker)),
    };
  };
  const before = state();
  const pristine = sandbox.path('../pristine');
  fs.cpSync(sandbox.root, pristine, { recursive: true });
  let succeeded = 0;
  for (const args of commandsOf(changing, 40)) {
    const { result, data, error } = await client.call('execute_git', { args });
    expect.soft(JSON.stringify(result), args.join(' ')).not.toContain(marker);
    expect.soft(error?.code, args.join(' ')).not.toBe('server_error');
    if (error) continue;
    if (data.exit_code === 0) succeeded++;
    expect(state(), args.join(' ')).toEqual(before);
    // Commands build on each other, until one would make those after it trivial.
    if (
      data.exit_code !== 0 ||
      !/^(commit|reset|stash|switch|checkout|rm|mv|merge|rebase|cherry-pick|revert|pull)/.test(args[0]!)
    )
      continue;
    for (const name of fs.readdirSync(sandbox.root)) fs.rmSync(sandbox.path(name), { recursive: true });
    fs.cpSync(pristine, sandbox.root, { recursive: true });
  }
  expect(succeeded).toBeGreaterThan(60);
  expect(state()).toEqual(before);
}, 600_000);

test('no change runs a planted program without leave', async () => {
  const sandbox = plantedRepository();
  plantPrograms(sandbox);
  const client = await connect(sandbox, {
    args: ['--unprotect', '*', '--allow', 'git-network', '--allow', 'git-force'],
  });
  const asked = new Set<string>();
  for (const [name] of changing) {
    const { error } = await client.call('execute_git', {
      args: [...words(name), ...words(operands[name]![name === 'branch' || name === 'tag' ? 1 : 0]!).filter(Boolean)],
    });
    if (error?.code === 'confirmation_required') asked.add(name);
  }
  expect(sandbox.exists('../ran') && sandbox.read('../ran')).toBe(false);
  expect(asked.size).toBeGreaterThan(18);
});
