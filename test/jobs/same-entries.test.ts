import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const { open } = createRequire(import.meta.url)(path.join(path.dirname(executable), 'library.cjs'));

/** SINCE_ROUNDS=300 tries more. */
const rounds = Number(process.env.SINCE_ROUNDS ?? 12);
const entries = ['a', 'a/b', 'a/b/c', 'a/a', 'b', 'c', 'c/a'];

type Call = [string, object];
const move = (source: string, destination: string): Call => ['move', { source, destination }];
const renamed = (from: string, to: string, more = '') =>
  `diff --git a/${from} b/${to}\n${more}rename from ${from}\nrename to ${to}\n`;
const modes = 'old mode 100644\nnew mode 100755\n';

/** Trees whose entries are all held open, as by running programs. */
async function heldTrees() {
  const box = new Sandbox();
  const client = await open({ roots: [box.root], stateFolder: box.state });
  onTestFinished(() => client.close());
  return (top: string) => {
    box.write({ [`${top}/a/b/c`]: '1\n', [`${top}/a/a`]: '2\n', [`${top}/b`]: '3\n', [`${top}/c/a`]: '4\n' });
    const held = entries.map((name) => fs.openSync(box.path(`${top}/${name}`), 'r'));
    onTestFinished(() => held.forEach((fd) => fs.closeSync(fd)));
    // While they are open, no other entry can get these numbers.
    const inodes = held.map((fd) => fs.fstatSync(fd).ino);
    const names = () => fs.readdirSync(box.path(top), { recursive: true, encoding: 'utf8' }).toSorted();
    const stat = (name: string) => fs.statSync(box.path(`${top}/${name}`));
    return {
      names,
      call: async ([tool, args]: Call): Promise<string | undefined> => {
        const inTop = (key: string, value: unknown) =>
          ['path', 'source', 'destination'].includes(key) ? `${top}/${String(value)}` : value;
        return (
          await client.call(tool, { ...JSON.parse(JSON.stringify(args, inTop)), ...('patch' in args && { cwd: top }) })
        ).undo_id;
      },
      files: () =>
        names()
          .filter((name) => stat(name).isFile())
          .map((name) => [name, stat(name).mode, box.read(`${top}/${name}`)]),
      /** Each held entry that is still there, with its place. */
      kept: () =>
        inodes.flatMap((inode, index) =>
          names()
            .filter((name) => stat(name).ino === inode)
            .map((name) => `${entries[index]} at ${name}`),
        ),
    };
  };
}

test(
  'undo since and its redo keep each open file and folder that undoing one by one keeps',
  { timeout: 60_000 + rounds * 2000 },
  async () => {
    needs('a rename over an open file');
    const makers = [await heldTrees(), await heldTrees()] as const;
    const known: Call[][] = [
      [move('a', 't'), move('t', 'a/v1')],
      [move('a/b', 't'), ['delete', { path: 'a', recursive: true }], move('t', 'a')],
      [move('a/a', 'a/main'), move('a', 'old'), move('c', 'a')],
      [move('a', 'e'), ['write', { path: 'e/n', content: 'n' }]],
      [
        ['write', { path: 'b', content: 'x', overwrite: true }],
        ['write', { path: 'b', executable: true }],
        move('b', 'e'),
      ],
    ];
    for (let round = 0; round < known.length + rounds; round++) {
      let seed = (round + 1) * 7919;
      const pick = <Item>(items: Item[]) => items[(seed = (seed * 48_271) % 2_147_483_647) % items.length]!;
      const [together, singly] = [makers[0](`t${round}`), makers[1](`t${round}`)];
      const any = () => pick([...entries, 'd', 'b/a', 'd/a', 'c/b']);
      const present = () => pick(['a', ...together.names()]);
      const choices: (() => Call)[] = [
        () => move(present(), any()),
        () => ['move', { source: present(), destination: any(), overwrite: true }],
        (x = present(), y = present()) => ['move', { pairs: [move(x, y)[1], move(y, pick([x, any()]))[1]] }],
        () => ['write', { path: any(), content: `w${seed}\n`, overwrite: true }],
        () => ['write', { path: present(), content: `+${seed}\n`, append: true }],
        () => ['write', { path: present(), executable: pick([true, false]) }],
        () => ['copy', { source: present(), destination: any(), overwrite: true }],
        () => ['mkdir', { path: any() }],
        () => ['delete', { path: present(), recursive: true }],
        () => ['edit', { patch: renamed(present(), any(), pick(['', modes])) }],
      ];
      const start = [together.names(), together.files()];
      const log: { call: Call; ids: string[] }[] = [];
      for (const next of known[round] ?? Array.from<undefined>({ length: 10 })) {
        const call = next ?? pick(choices)();
        const id = await together.call(call).catch((error: Error) => (next ? Promise.reject(error) : undefined));
        if (id) log.push({ call, ids: [id, (await singly.call(call))!] });
      }
      if (log.length === 0) continue;
      const story = JSON.stringify([round, log.map(({ call }) => call)]);
      const undo = (tree: typeof singly, args: object) =>
        tree.call(['undo', args]).catch((error: Error) => expect.fail(`${error.message} ${story}`));
      const end = together.files();
      const redo = await undo(together, { since: log[0]!.ids[0] });
      const redos: (string | undefined)[] = [];
      for (const { ids } of log.toReversed()) redos.unshift(await undo(singly, { undo_id: ids[1] }));
      expect([together.names(), together.files()], story).toEqual(start);
      expect(together.kept(), story).toEqual(expect.arrayContaining(singly.kept()));
      if (!redo) continue;
      await undo(together, { undo_id: redo });
      for (const undo_id of redos) if (undo_id) await undo(singly, { undo_id });
      expect(together.files(), story).toEqual(end);
      expect(together.kept(), story).toEqual(expect.arrayContaining(singly.kept()));
    }
  },
);

test('a new folder that the user has changed stays, though it has moved', async () => {
  needs("another user's files");
  const box = new Sandbox();
  const client = await connect(box);
  const since = (await client.ok('write', { path: 'p/f', content: 'f' })).data.undo_id;
  await client.ok(...move('p', 'q'));
  fs.chownSync(box.path('q'), 12, 12);
  await client.ok('undo', { since });
  expect([fs.readdirSync(box.root, { recursive: true }), fs.statSync(box.path('p')).uid]).toEqual([['p'], 12]);
});

test.for([
  [`diff --git a/b b/b\n${modes}`, ['b at b']],
  [`diff --git a/b b/b\n${modes}--- a/b\n+++ b/b\n@@ -1 +1 @@\n-3\n+three\n`, ['b at b']],
  [renamed('b', 'e', modes), ['b at e']],
  [renamed('b', 'e') + renamed('c/a', 'b'), ['b at e', 'c/a at b']],
] as const)('a patch and its undo keep the files that single calls would: %j', async ([patch, places]) => {
  needs('a rename over an open file');
  const tree = (await heldTrees())('t');
  const start = [tree.files(), tree.kept()];
  const undo_id = await tree.call(['edit', { patch }]);
  expect(tree.files()).not.toEqual(start[0]);
  expect(tree.kept()).toEqual(expect.arrayContaining([...places]));
  await tree.call(['undo', { undo_id }]);
  expect([tree.files(), tree.kept()]).toEqual(start);
});
