import { expect, test } from 'vitest';
import { Transaction } from '../../src/journal/transaction.ts';
import { Git } from '../../src/repo/git.ts';
import { repositoryAt } from '../../src/repo/repository.ts';
import { openWorkspace } from '../support/engine.ts';
import { Sandbox } from '../support/sandbox.ts';
import { projectWith } from './support.ts';

const toolOf = (body: string, imports = '') => `${imports}
  import type { Call } from '../tool.ts';
  export async function run(typed: string, call: Call): Promise<unknown> {
    const { guard } = call;
    void [typed, guard];
    return ${body};
  }`;
const commitAt = (target: string) =>
  toolOf(
    `Transaction.run(call, [], (open) => open.commit({ summary: '', steps: [{ target: ${target}, before: [], after: [] }] }))`,
    "import { Transaction } from '../../journal/transaction.ts';",
  );
const changeAt = (folder: string) =>
  toolOf(`(git: Git) => git.change(${folder}, ['reset'])`, "import type { Git } from '../../repo/git.ts';");
const asTools = (tools: Record<string, string>) =>
  Object.fromEntries(Object.entries(tools).map(([name, text]) => [`src/tools/added/${name}.ts`, text]));
const namedIn = (output: string) => [...new Set(output.match(/(?<=tools.added.)\w+(?=\.ts)/g))].toSorted();

const honest = {
  reads: toolOf('guard.open(guard.readable(typed))'),
  writes: commitAt('guard.writable(typed)'),
  runsGit: changeAt('guard.executable(typed)'),
};

function refuse(question: string) {
  throw new Error(`refused: ${question}`);
}

test('a tool that skips the guard, or forges a checked path, does not compile', async () => {
  const rogues = {
    opensString: toolOf('guard.open(typed)'),
    opensLiteral: toolOf('guard.open({ path: typed, real: typed, stat: () => undefined })'),
    spreads: toolOf("guard.open({ ...guard.readable('a'), path: typed, real: typed, stat: () => undefined })"),
    assigns: toolOf("(guard.readable('a').real = typed)"),
    opensListable: toolOf('guard.open(guard.listable(typed))'),
    opensProtected: toolOf('guard.open(guard.replaceable(typed))'),
    listsString: toolOf('guard.filter(typed).children()'),
    constructs: toolOf(
      'new CheckedPath({}, { read: true }, typed, typed)',
      "import { CheckedPath } from '../../guard/checked-path.ts';",
    ),
    writesString: commitAt('typed'),
    writesReadable: commitAt('guard.readable(typed)'),
    runsGitOnWritable: changeAt('guard.writable(typed)'),
  };
  const output = await projectWith(asTools({ ...honest, ...rogues })).compile();
  expect(namedIn(output), output).toEqual(Object.keys(rogues).toSorted());
});

test('one that goes around the checked paths fails the lint', async () => {
  const using = (name: string, from: string) => toolOf(name, `import { ${name} } from '${from}';`);
  const rogues = {
    fs: using('readFileSync', 'node:fs'),
    spawn: using('spawn', 'child_process'),
    platform: toolOf('process.platform'),
    builtin: toolOf("process.getBuiltinModule('fs')"),
    system: using('openVerified', '../../system/descriptor.ts'),
    later: toolOf("import('../../system/files.ts')"),
    authority: using('Authority', '../../system/authority.ts'),
    scan: using('scanTree', '../../journal/scan.ts'),
    commit: using('carryThrough', '../../journal/commit.ts'),
    walk: using('walkFolder', '../../catalog/walk.ts'),
    git: using('Git', '../../repo/git.ts'),
    upward: using('Engine', '../../engine/engine.ts'),
  };
  const { node } = projectWith(asTools({ ...honest, ...rogues }));
  const output =
    (await node('scripts/check-imports.mjs')) +
    (await node('node_modules/oxlint/bin/oxlint', '-f', 'unix', 'src/tools/added'));
  expect(namedIn(output), output).toEqual(Object.keys(rogues).toSorted());
});

async function contextIn(box: Sandbox) {
  const { engine, workspace, root } = await openWorkspace(box, { deny: ['hidden'] });
  const { guard, access } = workspace;
  const announce = <Result>(_: unknown, change: () => Result) => change();
  const context = {
    journal: engine.journal,
    guard,
    author: access,
    tool: 'test',
    umask: 0o22,
    environment: box.env,
    confirm: refuse,
    announce,
  };
  const commit = (locked: any, step: object) =>
    Transaction.run(context, [locked], (open) => open.commit({ summary: '', steps: [{ before: [], ...step } as any] }));
  return { guard, context, commit, host: root.git };
}

const file = { path: '', type: 'file', mode: 0o644, size: 0, content: () => [] };
const folder = { path: '', type: 'directory', mode: 0o755, size: 0 };

test('a transaction refuses a step that was not checked, whatever the types were told', async () => {
  const box = new Sandbox({ 'tree/hidden': 'SECRET' });
  const { guard, context, commit } = await contextIn(box);
  const before = box.snapshot('..');
  const [target, other] = [guard.writable('new'), guard.writable('other')];
  const forged = { path: box.path('../outside'), real: box.path('../outside') };
  const refused = (promise: Promise<unknown>, cause: RegExp) => expect(promise).rejects.toThrow(cause);

  await refused(commit(forged, { target: forged, after: [file] }), /has not passed/);
  await refused(commit(target, { target: guard.readable('new'), after: [file] }), /has not passed/);
  await refused(commit(target, { target: other, after: [file] }), /has not locked/);
  await refused(commit(target, { target, after: [folder, { ...file, path: '.mcp.json' }] }), /protection/);
  const settings = guard.replaceable(box.path('.mcp.json'));
  await refused(commit(settings, { target: settings, after: [file] }), /protection/);
  const tree = guard.entry('write', 'tree');
  await refused(
    Transaction.run(context, [tree], (open) => open.scan(tree, () => {})),
    /out of reach/,
  );
  expect(box.snapshot('..')).toMatchObject(before);
  expect([Object.keys(box.snapshot()), box.exists('../outside')]).toEqual([['tree/', 'tree/hidden'], false]);

  await commit(target, { target, after: [folder, { ...file, path: 'plain' }] });
  expect(box.read('new/plain')).toBe('');
});

test('git changes nothing without a folder that was checked for it', async () => {
  const box = new Sandbox().commitAll();
  const { guard, host } = await contextIn(box);
  const git = await Git.open(repositoryAt(box.root)!, host);
  for (const args of [['tag', 'v1'], ['remote', '--verbose', 'add', 'origin', 'x'], ['stash']])
    expect(() => git.run(args)).toThrow('without the right');
  expect(() => git.change(guard.readable('.') as any, ['tag', 'v1'])).toThrow('has not passed');
  await git.change(guard.executable('.'), ['tag', 'v2']);
  expect(box.git('tag')).toBe('v2\n');
});
