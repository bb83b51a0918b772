import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { pdfOf } from '../support/documents.ts';
import { needs } from '../support/needs.ts';
import { project, Sandbox } from '../support/sandbox.ts';

const run = promisify(execFile);
const blocksOf = (page: string, language: string) =>
  [
    ...fs.readFileSync(path.join(project, page), 'utf8').matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, 'g')),
  ].map((match) => match[1]!);

/** A new user's shell: this machine's npm settings and cache, but another home, global prefix and clone. */
function newUser() {
  needs('a shell');
  const box = new Sandbox({ '../home/projects/app/README.md': 'An app.\n' });
  const app = path.join(box.home, 'projects/app');
  const clone = box.path('../clone');
  const tracked = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: project,
    encoding: 'utf8',
  });
  for (const file of tracked.split('\0').filter((each) => each && fs.existsSync(path.join(project, each)))) {
    fs.cpSync(path.join(project, file), path.join(clone, file));
  }
  for (const folder of [app, clone])
    for (const args of [['init'], ['add', '--all'], ['commit', '-m', 'Start']]) box.git('-C', folder, ...args);

  const setting = (name: string) =>
    execFileSync('npm', ['config', 'get', name], { cwd: os.tmpdir(), encoding: 'utf8' }).trim();
  const env = {
    ...Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_(registry|cafile))|XDG_)/.test(name)),
    ),
    ...box.env,
    PATH: [box.path('../prefix/bin'), process.env.PATH].join(path.delimiter),
    npm_config_userconfig: setting('userconfig'),
    npm_config_globalconfig: setting('globalconfig'),
    npm_config_cache: setting('cache'),
    npm_config_prefix: box.path('../prefix'),
    npm_config_prefer_offline: 'true',
  };
  const shell = async (script: string, cwd: string) =>
    (await run('bash', ['-euo', 'pipefail', '-c', script], { cwd, env })).stdout;
  return { box, app, clone, shell };
}

/** Lists, reads, searches, writes and commits through one pipe, while a second client is refused the write. */
async function expectMainJob({ box, app, shell }: ReturnType<typeof newUser>, command: string) {
  box.write({ '../home/scopes.json': blocksOf('README.md', 'json')[0]! });
  const calls: [string, object][] = [
    ['list', { path: 'app' }],
    ['read', { path: 'app/README.md' }],
    ['search', { query: 'An app' }],
    ['write', { path: 'app/NOTES.md', content: 'Noted.\n' }],
    ['execute_git', { cwd: 'app', args: ['add', 'NOTES.md'] }],
    ['execute_git', { cwd: 'app', args: ['commit', '-m', 'Add notes'] }],
  ];
  box.write({
    '../calls': calls
      .map(([name, args], id) =>
        JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } }),
      )
      .join('\n'),
  });
  const textsFor = async (client: string) => {
    const replies = (await shell(`${command} --permissions ~/scopes.json --client ${client} < calls`, box.base))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return replies.toSorted((a, b) => a.id - b.id).map((reply) => reply.result.content[0].text);
  };
  const seen = ['README.md', 'An app.', 'README.md'].map((text) => expect.stringContaining(text));
  expect(await textsFor('reviewer')).toEqual([
    ...seen,
    ...Array(3).fill(expect.stringMatching(/^permission_denied: /)),
  ]);
  expect((await textsFor('coder')).slice(0, 3)).toEqual(seen);
  expect(box.git('-C', app, 'show', '--format=%s', '--name-only')).toBe('Add notes\n\nNOTES.md\n');
}

test(
  "on a fresh clone the README's commands work as written, and its tarball does the main job",
  { timeout: 240_000 },
  async () => {
    const user = newUser();
    const { box, clone, shell } = user;
    const [start, install, scopes] = blocksOf('README.md', 'sh');
    // In place of the host, this runs the command that it is given. `npm test` is what is running now.
    const host = `claude() { shift 4; echo '{"jsonrpc":"2.0","id":1,"method":"tools/list"}' | (cd / && "$@"); }`;
    const started = await shell(`${host}\n${start!.replace(/^npm test$/m, '')}`, clone);
    expect(started).toMatch(/freshness barrier[^]*"name":"execute_git"/);

    expect(await shell(install!, clone)).toContain('mcpServers');
    fs.rmSync(clone, { recursive: true });
    await expectMainJob(user, 'scopefs');
    expect(await shell(scopes!, box.base)).toMatch(/write +no[^]*Add notes/);
    expect(await shell(blocksOf('docs/scripting.md', 'sh').join('\n'), box.root)).toMatch(
      /todo\.md[^]*"content":"one\\n"/,
    );
    expect(box.read('../prefix/lib/node_modules/scopefs/dist/THIRD-PARTY-NOTICES.txt')).toContain('picomatch');
  },
);

const twoEngines = `
  import assert from 'node:assert/strict';
  import fs from 'node:fs';
  import v8 from 'node:v8';
  const globals = () => [process.eventNames().map((name) => [name, process.listenerCount(name)]), v8.cachedDataVersionTag()];
  const before = globals();
  const { open } = await import('scopefs');
  assert.deepEqual(globals(), before);

  const asked = [];
  const one = await open({ roots: ['one'], stateFolder: 'state-one', confirm: (question) => asked.push(question) > 0 });
  const two = await open({ roots: ['two'], stateFolder: 'state-two' });
  const [first, second] = await Promise.all([one, two].map((files) => files.call('write', { path: 'a', content: 'needle' })));
  assert.deepEqual(fs.readdirSync('state-one/journal/history'), [first.undo_id]);
  assert.deepEqual(fs.readdirSync('state-two/journal/history'), [second.undo_id]);
  await assert.rejects(two.call('undo', { undo_id: first.undo_id }), { code: 'invalid_request' });
  await assert.rejects(two.call('read', { path: '../one/a' }), { code: 'permission_denied' });
  await assert.rejects(two.call('delete', { path: 'app', recursive: true }), { code: 'confirmation_required' });
  await one.call('delete', { path: 'app', recursive: true });
  assert.deepEqual([asked.length, fs.existsSync('one/app'), fs.existsSync('two/app')], [1, false, true]);

  await one.close();
  await assert.rejects(one.call('list', {}), /closed/);
  assert.equal((await two.call('search', { query: 'needle', mode: 'ranked' })).results.length, 1);
  assert.match((await two.call('read', { path: 'a.pdf' })).content, /Hello/);
  assert.match((await two.respond('raed', {})).text, /Did you mean "read"/);
  await two.close();
  assert.doesNotMatch(fs.readFileSync('state-one/audit/audit.jsonl', 'utf8'), /search/);
  assert.match(fs.readFileSync('state-two/audit/audit.jsonl', 'utf8'), /search/);
  await assert.rejects(open({ root: ['one'] }), /Did you mean "roots"/);
  assert.deepEqual(globals(), before);
  console.log('Both have closed.');`;

const typedUse = `
  import { open, ScopeError } from 'scopefs';
  const files = await open({ roots: ['.'] });
  export const content: string | undefined = (await files.call('read', { path: 'a' })).content;
  export const line: number | undefined = (await files.call('search', { query: 'a', mode: 'regex' })).results[0]?.line;
  export const isConflict = (error: unknown) => error instanceof ScopeError && error.code === 'conflict';
  // @ts-expect-error
  await files.call('write', { content: 'a' });
  // @ts-expect-error
  await files.call('search', { query: 'a', mode: 'fuzzy' });
  // @ts-expect-error
  await files.call('nothing', {});
  // @ts-expect-error
  (await files.call('mkdir', { path: 'a' })).content;`;

test(
  "from a packed install, the library runs two engines, has types, and the manual's examples work",
  { timeout: 240_000 },
  async () => {
    const { box, shell } = newUser();
    const [inProcess, viaClient] = blocksOf('docs/library.md', 'js');
    box.write({
      'package.json': '{"type": "module"}',
      'engines.js': twoEngines,
      'typed.ts': typedUse,
      'example/in-process.js': inProcess!,
      'example/client.js': viaClient!,
      'one/app/.env': '',
      'two/app/.env': '',
      'two/a.pdf': pdfOf(['Hello']),
    });
    const pack = `npm pack --silent --ignore-scripts --pack-destination . '${project}'`;
    await shell(`npm install "./$(${pack})" @modelcontextprotocol/client@2`, box.root);
    const [, npx] = /^(npx .*)\/path\/to\/\S+\.tgz/m.exec(blocksOf('docs/setup.md', 'sh').join(''))!;
    const tarball = box.path(fs.readdirSync(box.root).find((name) => name.endsWith('.tgz'))!);
    expect(await shell(`${npx}'${tarball}' call list`, box.path('../home/projects'))).toContain('app');
    expect(await shell('node engines.js', box.root)).toBe('Both have closed.\n');
    await shell(
      `node '${project}/node_modules/typescript/bin/tsc' --noEmit --strict --module nodenext typed.ts`,
      box.root,
    );
    expect(await shell('node in-process.js', box.path('example'))).toMatch(
      /^Ship it.\n\npermission_denied\nfalse [^]*notes.md\n1: Ship it/,
    );
    expect(await shell('node client.js', box.path('example'))).toMatch(/^list read search [^]*todo.md\n1: Test it/);
    expect(box.exists('example/notes.md')).toBe(false);
  },
);

test('installed from a git URL, it does the main job', { timeout: 240_000 }, async () => {
  const user = newUser();
  await user.shell(`npm init --yes && npm install 'git+${pathToFileURL(user.clone).href}'`, user.box.root);
  await expectMainJob(user, 'root/node_modules/.bin/scopefs');
});
