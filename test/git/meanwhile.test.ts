// The user's own git runs while a command waits, as for a passphrase or the network.
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { git, refused } from './support.ts';
import { shell, wrapGit } from './untidy.ts';

/** `origin` is a commit and a tag ahead. The user runs `work` just after git has run `command`. */
async function start(command: string, work: string, setUp = ':') {
  const sandbox = new Sandbox({ a: 'a', b: 'b', 'vault/x': 'x' }).commitAll();
  const sh = (script: string) => shell(sandbox, script, '.');
  sh(`echo /origin > .git/info/exclude; git clone -q . origin; git remote add origin "$PWD/origin"
    git fetch -q; git branch -qu origin/main; (cd origin; echo c > c; git add c; git commit -qm C; git tag theirs); ${setUp}`);
  const { PATH } = sandbox.env;
  wrapGit(
    sandbox,
    `if [ "$1" = ${command} ]; then "$git" "$@" || exit; PATH='${PATH}'; (${work}) >/dev/null; exit 0; fi`,
  );
  const client = await connect(sandbox, { daemon: false, args: ['--deny', 'vault', '--allow', 'git-network'] });
  sandbox.env.PATH = PATH!;
  return { sandbox, sh, client };
}

const stashes = 'echo stashed > b; git stash -q -m mine -- b';

test.each(['fetch', 'pull --no-rebase'])(
  "undo of %s leaves the user's work, and takes back all of its own",
  async (line) => {
    const commits = 'echo new > vault/x; git commit -qam Mine; git branch topic; git tag mine; git config user.name Me';
    const { sh, client } = await start('fetch', `${stashes}; ${commits}`);
    const old = sh('git rev-parse origin/main');
    await client.ok('undo', { undo_id: (await git(client, line)).data.undo_id });
    expect(
      sh(
        'git log -1 --format=%s; git stash list; git tag; git branch --list topic; git config user.name; git status -s',
      ),
    ).toBe('Mine\nstash@{0}: On main: mine\nmine\n  topic\nMe\n');
    expect(sh('git rev-parse origin/main')).toBe(old);
  },
);

test.each(['commit -m Two', 'rebase origin/main', 'switch -d origin/main'])(
  '%s is not blamed for what the user stages',
  async (line) => {
    const setUp = `git fetch -q; echo two > a; git add a; ${line.startsWith('commit') ? '' : 'git commit -qm Two'}`;
    const { sh, client } = await start(
      line.split(' ')[0]!,
      `${stashes}; echo v1 > vault/x; git add vault; echo v2 > vault/x`,
      setUp,
    );
    const head = sh('git rev-parse HEAD');
    await client.ok('undo', { undo_id: (await git(client, line)).data.undo_id });
    expect(sh('git rev-parse HEAD; git show :vault/x stash:b; cat vault/x')).toBe(`${head}v1\nstashed\nv2\n`);
  },
);

test("a rollback that takes the user's work with it says how to have that back", async () => {
  const { sandbox, sh, client } = await start(
    'add',
    'echo v1 > vault/x; git add vault; echo v2 > vault/x',
    'echo two > a',
  );
  const [, id] = /scopefs undo (\w+)/.exec(await refused(client, 'permission_denied', 'add a'))!;
  expect(sh('git prune; git show :vault/x')).toBe('x');
  await client.fails('permission_denied', 'undo', { undo_id: id });
  expect(sandbox.run(['undo', id!, '--yes']).stderr).toBe('');
  expect(sh('git show :vault/x')).toBe('v1\n');
});

test.each(['branch -f alias HEAD~', 'fetch . +HEAD~:alias', 'branch -D @{-1}'])(
  '%s is undone, though it does not spell out its branch',
  async (line) => {
    const sandbox = new Sandbox({ a: 'a' }).commitAll().commitAll('Two');
    shell(sandbox, 'git switch -qc real; git switch -q main; git symbolic-ref refs/heads/alias refs/heads/real', '.');
    const before = sandbox.git('for-each-ref');
    const client = await connect(sandbox, { args: ['--allow', 'git-network'] });
    const { undo_id } = (await git(client, line.replace('+HEAD~', `+${sandbox.git('rev-parse', 'HEAD~').trim()}`)))
      .data;
    expect(sandbox.git('for-each-ref')).not.toBe(before);
    await client.ok('undo', { undo_id });
    expect(sandbox.git('for-each-ref')).toBe(before);
  },
);
