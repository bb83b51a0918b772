// Commands of several steps, and a question between two of them.
import { expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { git, refused, words } from './support.ts';
import { shell } from './untidy.ts';

/** `plain` is a clone of `app` whose submodule is not there yet. */
function start() {
  const sandbox = new Sandbox({ 'lib/l': 'l', 'app/a': 'a' });
  shell(
    sandbox,
    `for r in lib app; do (cd $r; git init -q; git add .; git commit -qm One); done; cd app
     git -c protocol.file.allow=always submodule -q add "$(cd ../lib; pwd)"; git commit -qm Lib; git clone -q . ../plain`,
    '.',
  );
  return sandbox;
}

test.each(['decline', 'accept', undefined] as const)(
  'what came before a question is named after the answer %s',
  async (answer) => {
    const sandbox = start();
    const client = await connect(sandbox, { answer: answer && (() => answer) });
    const { text } = await client.call('execute_git', { args: words('submodule update --init'), cwd: 'plain' });
    expect(text).not.toContain('nothing was');
    expect(sandbox.exists('plain/lib/l')).toBe(answer === 'accept');
    expect(sandbox.read('plain/.git/config')).toContain('[submodule');
    await client.ok('undo', { undo_id: /undo_id: (\w+)/.exec(text)![1] });
    expect(sandbox.read('plain/.git/config')).not.toContain('[submodule');
  },
);

test('a clone whose submodules need a question says how to go on', async () => {
  const sandbox = start();
  const client = await connect(sandbox, { answer: () => 'accept' });
  const { text } = await client.ok('execute_git', { args: words('clone --recursive app copy') });
  await client.ok('execute_git', JSON.parse(/\{.*\}/.exec(text)![0]));
  expect(sandbox.read('copy/lib/l')).toBe('l');
});

test("a question's closed URLs and command lines go to the user alone", async () => {
  const sandbox = new Sandbox({
    a: 'a',
    'vault/config': '[remote "r"]\nurl = https://MARK.invalid/x\n[filter "MARK"]\nclean = cat\n',
  }).commitAll();
  shell(sandbox, 'git config include.path ../vault/config; git config filter.own.clean "cat #MARK"', '.');
  const args = ['--deny', 'vault'];
  const [plain, asking] = [await connect(sandbox, { args }), await connect(sandbox, { args, answer: () => 'decline' })];
  for (const line of ['fetch r', 'add a']) {
    expect(await refused(plain, 'confirmation_required', line)).not.toContain('MARK');
    await refused(asking, 'permission_denied', line);
    expect(asking.questions.at(-1)).toContain('MARK');
  }
  await git(plain, 'status');
});
