// Each system call of each kind of change fails in turn, or meets a neighbour. FAULT_SHARE=1 tries them all.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { expect, test } from 'vitest';
import { given } from '../support/needs.ts';
import { executable, Sandbox, slashed } from '../support/sandbox.ts';

const { open } = createRequire(import.meta.url)(path.join(path.dirname(executable), 'library.cjs'));
const share = Number(process.env.FAULT_SHARE ?? 0.02);
const timeout = 60_000 + share * 600_000;
let seed = Number(process.env.FAULT_SEED ?? 1);
const isChosen = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647 < share;

const originals = {
  'a.txt': 'first text, long enough to shrink\n',
  'b.txt': 'second text\n',
  'run.sh': '#!/bin/sh\necho script\n',
  'tree/one': 'one in the tree\n',
  'tree/sub/two': 'two in the tree\n',
  'other/three': 'three elsewhere\n',
};
const edit = (file: string, old_text: string, new_text: string) => ({ path: file, old_text, new_text });
const pairs = (...all: string[]) => ({
  pairs: all.map((pair) => ({ source: pair.split('>')[0], destination: pair.split('>')[1] })),
});

/** The call, and the path that a neighbour goes for. */
const changes: Record<string, [string, object, string]> = {
  create: ['write', { path: 'new/file', content: 'created\n' }, 'new/file'],
  grow: ['write', { path: 'b.txt', content: 'a longer text than the second\n', overwrite: true }, 'b.txt'],
  shrink: ['write', { path: 'a.txt', content: 'short\n', overwrite: true }, 'a.txt'],
  append: ['write', { path: 'a.txt', content: 'appended\n', append: true }, 'a.txt'],
  script: ['edit', edit('run.sh', 'script', 'other'), 'run.sh'],
  several: [
    'edit',
    {
      edits: [
        edit('a.txt', 'first text, long', '1'),
        edit('run.sh', 'script', 'x'),
        edit('b.txt', 'second', 'the longer 2nd'),
      ],
    },
    'a.txt',
  ],
  'a patch that renames': [
    'edit',
    { patch: '*** Begin Patch\n*** Update File: b.txt\n*** Move to: c.txt\n-second text\n+2\n*** End Patch' },
    'a.txt',
  ],
  delete: ['delete', { path: 'tree', recursive: true }, 'tree/one'],
  move: ['move', { source: 'a.txt', destination: 'b.txt', overwrite: true }, 'b.txt'],
  'move a folder': ['move', { source: 'other', destination: 'tree', overwrite: true }, 'tree/one'],
  copy: ['copy', { source: 'other', destination: 'tree', overwrite: true }, 'tree/one'],
  'a swap and a chain': ['move', pairs('a.txt>b.txt', 'b.txt>a.txt', 'other>tree', 'tree>new/tree'), 'a.txt'],
  'a cycle': ['move', pairs('a.txt>b.txt', 'b.txt>run.sh', 'run.sh>a.txt'), 'b.txt'],
  'a chain of files': ['move', pairs('a.txt>b.txt', 'b.txt>c.txt'), 'b.txt'],
  'several copies': ['copy', { ...pairs('a.txt>b.txt', 'b.txt>a.txt', 'tree>new/'), overwrite: true }, 'b.txt'],
  'several deletions': ['delete', { paths: ['a.txt', 'tree', 'other/three'], recursive: true }, 'a.txt'],
  'an undo that takes folders apart': [
    'undo',
    [
      ['edit', edit('tree/one', 'one', 'the first')],
      ...given('modes', [['write', { path: 'tree/one', executable: true }]]),
      ['delete', { path: 'tree/sub/two' }],
      ['write', { path: 'tree/sub/new', content: 'new in the tree\n' }],
      ['move', pairs('tree>aside')],
      ['move', pairs('other>tree')],
      ['move', pairs('aside>tree/v1')],
    ],
    'tree/three',
  ],
  executable: ['write', { path: 'a.txt', content: 'runs\n', append: true, executable: true }, 'a.txt'],
};

const hooked = `open close read write writeFile fstat lstat readlink readdir rename link unlink rm rmdir mkdir ftruncate
  fchmod futimes`
  .split(/\s+/)
  .map((name) => `${name}Sync`);

/** Runs an action, and calls `before` with the number of each system call that it makes. Gives their count too. */
async function intercepting<Result>(before: (count: number) => void, action: () => Promise<Result>) {
  const real: any = { ...fs };
  let [count, isInside] = [0, false];
  for (const name of [...hooked, 'fsync']) {
    (fs as any)[name] = (...args: any[]) => {
      if (isInside) return real[name](...args);
      isInside = true;
      try {
        try {
          before(count++);
        } catch (error) {
          if (name === 'fsync') return void setImmediate(() => args[1](error));
          if (name === 'closeSync') real.closeSync(args[0]);
          // A disk that fills takes a part.
          if (name === 'writeFileSync' && count > 0 && (error as any).isPartial)
            real.writeFileSync(args[0], args[1].slice(0, 3));
          throw error;
        }
        return real[name](...args);
      } finally {
        isInside = false;
      }
    };
  }
  try {
    const result = await action();
    return { result, count };
  } finally {
    for (const name of [...hooked, 'fsync']) (fs as any)[name] = real[name];
  }
}

const failAt = (at: number) => (count: number) => {
  if (count === at) throw Object.assign(new Error('injected'), { code: 'EIO', isPartial: true });
};
/** To the disk, a process whose every call fails is a dead one. */
const dieAt = (at: number) => (count: number) => {
  if (count >= at) throw Object.assign(new Error('injected'), { code: 'EIO', isPartial: count === at });
};

function filesIn(top: string): Record<string, string> {
  const entries = fs.readdirSync(top, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const files = entries.map((entry) => path.join(entry.parentPath, entry.name));
  return Object.fromEntries(files.map((file) => [slashed(path.relative(top, file)), fs.readFileSync(file, 'utf8')]));
}

/** One sandbox serves many rounds. */
class Stage {
  readonly box = new Sandbox();
  client: any;

  async start() {
    await this.client?.close();
    this.client = await open({ roots: [this.box.root], stateFolder: this.box.state, warn() {} });
  }

  /** Gives the call to make: the change, or the undo of it. */
  async reset([tool, args]: [string, object, string], undoes: boolean): Promise<[string, object]> {
    for (const name of fs.readdirSync(this.box.root)) fs.rmSync(this.box.path(name), { recursive: true });
    this.box.write(originals);
    if (!this.client) await this.start();
    const ids: string[] = [];
    for (const call of Array.isArray(args) ? args : []) ids.push((await this.client.call(...call)).undo_id);
    const input = ids.length > 0 ? { since: ids[0] } : args;
    return undoes ? ['undo', { undo_id: (await this.client.call(tool, input)).undo_id }] : [tool, input];
  }

  call([tool, args]: [string, object]): Promise<{ ok: boolean; text: string }> {
    return this.client.call(tool, args).then(
      (result: object) => ({ ok: true, text: JSON.stringify(result) }),
      (error: Error) => ({ ok: false, text: error.message }),
    );
  }

  /** Leaves the records as a process that has ended would. */
  orphan() {
    const active = `${this.box.state}/journal/active`;
    for (const name of fs.readdirSync(active))
      fs.renameSync(`${active}/${name}`, `${active}/${name.split('.')[0]}.nobody`);
  }
}

const undoIdIn = (text: string) => /undo_id\W+(\w{26})/.exec(text)?.[1];
const cases = Object.entries(changes).flatMap(([name, change]) =>
  [false, true].map((undoes) => ({ name: undoes ? `the undo of ${name}` : name, change, undoes })),
);

async function rehearse(change: [string, object, string], undoes: boolean) {
  const stage = new Stage();
  await stage.call(await stage.reset(change, undoes));
  const call = await stage.reset(change, undoes);
  const before = filesIn(stage.box.root);
  const { result, count } = await intercepting(
    () => {},
    () => stage.call(call),
  );
  expect(result.ok, result.text).toBe(true);
  const moments = Array.from({ length: count }, (_, at) => at).filter(isChosen);
  // A small share may choose none, and the test would then try nothing.
  if (moments.length === 0) moments.push(seed % count);
  return { stage, before, after: filesIn(stage.box.root), moments };
}

test.for(cases)('$name is whole or nothing when a system call fails', { timeout }, async ({ change, undoes }) => {
  const { stage, before, after, moments } = await rehearse(change, undoes);
  for (const at of moments) {
    const call = await stage.reset(change, undoes);
    const { ok, text } = (await intercepting(failAt(at), () => stage.call(call))).result;
    const undo_id = undoIdIn(text);
    // An undo that cannot see the original of a copy leaves the copy, and names it.
    const kept = /([\w./]+) may be the only copy/.exec(text)?.[1];
    const done = { ...after, ...(kept && { [kept]: before[kept] }) };
    expect(filesIn(stage.box.root), `${at}: ${text}`).toEqual(ok || undo_id ? done : before);
    if (undo_id) await stage.client.call('undo', { undo_id });
    expect(filesIn(stage.box.root), `${at}: ${text}`).toEqual(before);
  }
  await stage.client.close();
});

test.for(cases)(
  '$name is whole or nothing after a crash, and a failing recovery',
  { timeout },
  async ({ change, undoes }) => {
    const { stage, before, after, moments } = await rehearse(change, undoes);
    for (const at of moments) {
      const call = await stage.reset(change, undoes);
      await intercepting(dieAt(at), () => stage.call(call));
      // Each recovery gets further than the one before.
      for (let step = at % 17; fs.readdirSync(`${stage.box.state}/journal/active`).length > 0; step += 17) {
        expect(step, `${at}`).toBeLessThan(1000);
        stage.orphan();
        await intercepting((at % 2 ? dieAt : failAt)(step), () => stage.start().catch(() => {}));
      }
      await stage.start();
      expect([before, after], `${at}`).toContainEqual(filesIn(stage.box.root));
    }
    await stage.client.close();
  },
);

const neighbours: Record<string, (file: string) => void> = {
  creates(file) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (!fs.existsSync(file)) fs.writeFileSync(file, 'NEIGHBOUR');
  },
  rewrites(file) {
    if (fs.existsSync(file)) fs.writeFileSync(file, 'NEIGHBOUR');
  },
  removes: (file) => fs.rmSync(file, { force: true }),
};

test.for(cases)('$name loses nothing beside a neighbour', { timeout }, async ({ change, undoes }) => {
  const { stage, before, moments } = await rehearse(change, undoes);
  const { box } = stage;
  const victim = box.path(change[2]);
  for (const at of moments) {
    for (const [name, act] of Object.entries(neighbours)) {
      const call = await stage.reset(change, undoes);
      let destroyed: string | undefined;
      const made: Record<string, string> = {};
      const interfere = (count: number) => {
        if (count !== at) return;
        if (name !== 'creates' && fs.existsSync(victim)) destroyed = fs.readFileSync(victim, 'utf8');
        if (name === 'creates' && !fs.existsSync(victim)) made[change[2]] = 'NEIGHBOUR';
        act(victim);
      };
      const { ok, text } = (await intercepting(interfere, () => stage.call(call))).result;
      const now = filesIn(box.root);
      const named = Object.keys(now).filter(
        (file) => text.includes(path.sep + file.split('/')[0]) || text.includes(file),
      );
      const undo_id = undoIdIn(text);
      const holders = [
        ...(ok ? Object.values(now) : named.map((file) => now[file]!)),
        undo_id ? fs.readFileSync(`${box.state}/journal/history/${undo_id}`, 'utf8') : '',
      ];
      const lost = [...Object.entries(before), ...Object.entries(made)].filter(([file, content]) => {
        const isTakenByNeighbour =
          destroyed !== undefined && (destroyed.startsWith(content) || content.startsWith(destroyed));
        const isHeld = (line: string) => holders.some((holder) => holder.includes(line));
        return now[file] !== content && !isTakenByNeighbour && !content.split('\n').every(isHeld);
      });
      expect(
        { lost, hidden: Object.keys(now).filter((file) => file.includes('.scopefs-tmp')) },
        `${name} at ${at}: ${text}`,
      ).toEqual({ lost: [], hidden: [] });
    }
  }
  await stage.client.close();
});
