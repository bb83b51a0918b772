import { execFileSync } from 'node:child_process';
import { beforeEach, describe, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { git, refused } from './support.ts';

/** Node cannot pass a name that is not UTF-8 to a program. `$L` is "café" in Latin-1. */
const shell = (sandbox: Sandbox, script: string) =>
  execFileSync('sh', ['-ec', String.raw`L=$(printf 'caf\351'); ${script}`], {
    cwd: sandbox.root,
    env: sandbox.env,
    encoding: 'utf8',
  });

describe('a name that is not UTF-8', () => {
  beforeEach(() => needs('names that are not UTF-8'));

  test('stops each command that would destroy its file, and no other', async () => {
    const sandbox = new Sandbox({ 'cafe.txt': 'a', '.gitignore': '*.log\n' });
    shell(sandbox, 'echo old > $L.txt');
    sandbox.commitAll();
    shell(
      sandbox,
      `git switch -qc side; echo side > $L.log; git add -f $L.log; git commit -qm Side; git switch -q main
       echo edit > $L.txt; echo ignored > $L.log; mkdir $L; echo new > $L/n; echo b > cafe.txt`,
    );
    const client = await connect(sandbox, { args: ['.', '--allow', 'git-network'] });
    for (const line of ['clean -fd', 'reset --hard', 'restore .', 'stash push', 'switch side'])
      expect(await refused(client, 'permission_denied', line)).toContain('not named in UTF-8');
    await git(client, 'add -A');
    expect(sandbox.git('diff', '--cached', '--name-only').trim()).toBe('cafe.txt');
    await git(client, 'commit -m Edit');
    shell(sandbox, 'git update-index --assume-unchanged $L.txt');
    await refused(client, 'permission_denied', 'reset --hard');
    expect(shell(sandbox, 'cat $L.txt $L.log $L/n')).toBe('edit\nignored\nnew\n');
    await git(client, 'clone . copy');
    expect(shell(sandbox, 'cat copy/$L.txt')).toBe('old\n');
  });

  test('hides the content, which cannot be judged', async () => {
    const sandbox = new Sandbox({ 'cafe.txt': 'a\n' });
    shell(sandbox, 'echo old > $L.pem');
    sandbox.commitAll();
    shell(sandbox, `echo key shown > cafe.txt; mkdir $L; echo '-----BEGIN PRIVATE KEY----- key' | tee $L.pem $L/k.key`);
    const client = await connect(sandbox);
    for (const line of ['diff', 'diff HEAD', 'grep --untracked key']) {
      const { text } = await git(client, line);
      expect(text).toContain('key shown');
      expect(text).toContain('not named in UTF-8');
      expect(text).not.toContain('PRIVATE');
    }
  });

  test.each([
    ['a filter', 'echo "* filter=$L" > .gitattributes; git config filter.$L.clean "touch $PWD/ran; cat"; echo b > a'],
    [
      'a submodule',
      `git init -q $L; echo a > $L/a; git -C $L add .; git -C $L commit -qm One; git add $L 2>&1
       git -C $L config core.fsmonitor "touch $PWD/ran #"`,
    ],
  ])('of %s lets no program run', async (_, setup) => {
    const sandbox = new Sandbox({ a: 'a\n' }).commitAll();
    shell(sandbox, setup);
    await refused(await connect(sandbox), 'operation_not_supported', 'status');
    expect(shell(sandbox, 'ls')).not.toContain('ran');
    expect(shell(sandbox, 'git status > /dev/null; ls')).toContain('ran');
  });

  test('of a branch makes a command that may move it ask', async () => {
    const sandbox = new Sandbox({ a: 'a' }).commitAll();
    shell(sandbox, 'git branch $L');
    const client = await connect(sandbox);
    await git(client, 'commit --allow-empty -m Two');
    shell(sandbox, 'git switch -q $L');
    expect(await refused(client, 'confirmation_required', 'commit --allow-empty -m Three')).toContain('not UTF-8');
  });
});
