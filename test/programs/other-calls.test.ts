import fs from 'node:fs';
import { describe, beforeEach, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { during, savedIn, secret, shell } from './support.ts';

describe('git beside a program', () => {
  beforeEach(() => needs('bubblewrap'));

  test.each(['stash pop', 'mv drafts private'])("another client's %s stays, and is not shown", async (command) => {
    const sandbox = new Sandbox({ 'drafts/plan': secret }).commitAll();
    sandbox.write({ 'private/plan': secret });
    sandbox.git('stash', '-u');
    const other = await connect(sandbox);
    const act = () => other.ok('execute_git', { args: command.split(' ') });
    const { text } = await during(sandbox, ['--deny', 'private'], act, 'ls private; cut -c1-6 private/*');
    expect(text).not.toMatch(/plan|MARKER|drafts/);
    expect(sandbox.read('private/plan')).toBe(secret);
  });

  test('a folder that is renamed to a denied name is not shown', async () => {
    const sandbox = new Sandbox({ 'drafts/plan': '' });
    const rename = () => fs.renameSync(sandbox.path('drafts'), sandbox.path('private'));
    expect((await during(sandbox, ['--deny', 'private'], rename, 'ls private')).data.stdout).toBe('');
  });

  test('init stops a background program first, and so does its redo', async () => {
    const sandbox = new Sandbox({ a: '' });
    const { client, start } = await shell(sandbox);
    const beside = async (tool: string, args: Record<string, unknown>) => {
      const id = await start('until [ -d .git ]; do sleep 0.01; done; echo > .git/late; sleep 300');
      const { data } = await client.ok(tool, args);
      expect((await client.ok('process', { ...id, wait_ms: 20_000 })).text).toContain('making a repository');
      expect([sandbox.exists('.git/HEAD'), sandbox.exists('.git/late')]).toEqual([true, false]);
      return { undo_id: data.undo_id };
    };
    const undone = await client.ok('undo', await beside('execute_git', { args: ['init'] }));
    await beside('undo', { undo_id: undone.data.undo_id });
  });

  test.each(['init made', 'clone source made'])("another server's %s stays", async (command) => {
    const sandbox = new Sandbox({ 'source/a': '' });
    for (const args of ['init', 'add a', 'commit -m a']) sandbox.git('-C', 'source', ...args.split(' '));
    const other = await connect(sandbox, { args: ['--allow', 'git-network'] });
    await during(sandbox, [], () => other.ok('execute_git', { args: command.split(' ') }), 'true');
    expect(sandbox.exists('made/.git/HEAD')).toBe(true);
  });
});

test("undo brings back another client's files that the run replaced or removed", async () => {
  const sandbox = new Sandbox({ a: 'old', 'd/b': 'old' });
  const other = await connect(sandbox);
  const write = async () => {
    for (const path of ['a', 'd/b', 'd/new', 'e/new', 'spared'])
      await other.ok('write', { path, content: 'theirs', overwrite: true });
  };
  const { data, text } = await during(sandbox, [], write, 'echo run > a; rm -r d e');
  expect(text).toMatch(/another call/i);
  await (await shell(sandbox)).client.ok('undo', { undo_id: data.undo_id });
  expect(['a', 'd/b'].map((name) => sandbox.read(name))).toEqual(['old', 'old']);
  const kept = ['a.kept2', 'd/b.kept', 'd/new', 'e/new', 'spared'];
  expect(kept.map((name) => sandbox.read(name))).toEqual(kept.map(() => 'theirs'));
});

test.each([
  ['execute_git', { args: ['rm', '-r', 'd'] }, 'true', { 'd/b': undefined }],
  ['execute_git', { args: ['rm', 'd/b'] }, 'rm -r d', { 'd/b': undefined, 'd/c': 'old' }],
  ['move', { source: 'd', destination: 'e' }, 'echo > e/new', { d: undefined, 'e/b': 'old', 'e/new': undefined }],
  ['move', { source: 'd', destination: 'e' }, 'echo > e/b; rm e/c', { d: undefined, 'e/b': 'old', 'e/c': 'old' }],
  ['write', { path: 'a', content: '+', append: true }, 'true', { a: 'old+', 'a.kept': undefined }],
  ['write', { path: 'a', content: '+', append: true }, 'echo > a', { a: 'old', 'a.kept2': 'old+' }],
  ['write', { path: 'log', content: '+', append: true }, 'echo >> log', { 'log.kept': undefined }],
  ['write', { path: 'log', content: '+', append: true }, 'echo > log', { 'log.kept': '+' }],
])("undo leaves another client's work: %s %j, then %s", async (tool, args, text, expected) => {
  const sandbox = new Sandbox({ a: 'old', 'd/b': 'old', 'd/c': 'old', '.gitignore': 'log', log: 'old' }).commitAll();
  const other = await connect(sandbox);
  const { data } = await during(sandbox, [], () => other.ok(tool, args), text);
  await other.ok('undo', { undo_id: data.undo_id });
  const found = Object.keys(expected).map((name) => (sandbox.exists(name) ? sandbox.read(name) : undefined));
  expect(found).toEqual(Object.values(expected));
});

test('the reply names a file that git brought and the run removed, and undo follows a move', async () => {
  const sandbox = new Sandbox({ a: '' }).commitAll();
  sandbox.write({ popped: 'only' });
  sandbox.git('stash', '-u');
  const other = await connect(sandbox);
  const act = async () => {
    await other.ok('execute_git', { args: ['stash', 'pop'] });
    await other.ok('write', { path: 'u', content: 'theirs' });
    await other.ok('move', { source: 'u', destination: 'v' });
  };
  const { data, text } = await during(sandbox, [], act, 'rm popped v');
  expect(text).toContain('wrote to popped');
  await other.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.read('v')).toBe('theirs');
});

test("what another client's program writes under a deny is not shown", async () => {
  needs('bubblewrap');
  const sandbox = new Sandbox();
  const other = await shell(sandbox);
  const write = () => other.sh('mkdir private; echo > private/plan');
  expect((await during(sandbox, ['--deny', 'private'], write, 'ls private')).text).not.toContain('plan');
});

test('the reply says that undo would take back the work of another run', async () => {
  const sandbox = new Sandbox();
  const other = await shell(sandbox);
  const { text } = await during(sandbox, [], () => other.sh('echo > theirs'), 'true');
  expect(text).toContain('Another program ran at the same time, and may have changed theirs.');
});

test.each([
  ['mv d e', 'echo run > e/u', 'e/u'],
  ['mv d e', 'rm -r e', 'e/u'],
  ['mv a c', 'echo run >> c', 'c'],
])("uncommitted work comes back after another client's git %s, then %s", async (command, text, name) => {
  const sandbox = new Sandbox({ a: 'old', 'd/b': 'old' }).commitAll();
  sandbox.write({ a: 'only', 'd/u': 'only' });
  const other = await connect(sandbox);
  const { data } = await during(sandbox, [], () => other.ok('execute_git', { args: command.split(' ') }), text);
  await other.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.read(name)).toBe('only');
});

test("uncommitted work is set aside if the run stands in the way of another client's undo", async () => {
  const sandbox = new Sandbox({ a: 'old', b: 'old' }).commitAll();
  sandbox.write({ a: 'only a', b: 'only b' });
  const other = await connect(sandbox);
  const restore = () => other.ok('execute_git', { args: ['restore', 'a', 'b'] });
  expect(savedIn((await during(sandbox, [], restore, 'echo run > b')).text, 'a')).toBe('only a');
});

test.each(['write', 'execute'])('a run that only removes what another %s made says so', async (tool) => {
  const sandbox = new Sandbox();
  const other = await shell(sandbox);
  const make = () =>
    tool === 'write' ? other.client.ok(tool, { path: 'u', content: 'theirs' }) : other.sh('echo > u');
  const { data, text } = await during(sandbox, [], make, 'rm u up go');
  expect(text).toContain('wrote to u during');
  if (tool === 'execute') return;
  expect(text).toContain(`undo_id: ${data.undo_id}`);
  await other.client.ok('undo', { undo_id: data.undo_id });
  expect(sandbox.read('u')).toBe('theirs');
});

test.each([
  ['pack-refs --all', 'git log', 'repository changed'],
  ['switch -c other', 'git status', 'repository changed'],
  ['status', 'git stash list', 'no list of stashes'],
])("the reply says where a program's git may be wrong: %s, %s", async (command, text, note) => {
  needs('bubblewrap');
  const sandbox = new Sandbox({ a: '' }).commitAll();
  expect((await during(sandbox, [], () => sandbox.git(...command.split(' ')), text)).text).toContain(note);
});
