// Real toolchains and the npm registry: TEST_PROJECTS=1 npm test -- test/programs/projects
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import { describe, expect, test } from 'vitest';
import { connect } from '../support/client.ts';
import { Sandbox } from '../support/sandbox.ts';
import { hasSandbox, patiently } from './support.ts';

const certificates = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /^(NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/.test(name)),
) as Record<string, string>;
const network = ['--allow', 'network'];

/** Gives a way to run lines of granted programs, each of which must succeed. */
async function runner(sandbox: Sandbox, programs: string[], args: string[] = []) {
  const granted = programs.flatMap((program) => ['--exec', program]);
  const client = await connect(sandbox, { args: [...granted, ...args], env: certificates });
  const run = async (line: string, more: object = {}) => {
    const [command, ...words] = line.split(' ');
    const reply = await client.ok('execute', { command, args: words, ...more });
    expect(reply.data.exit_code ?? 0, reply.text).toBe(0);
    return reply;
  };
  return { client, run };
}

/** As a user would, into the home folder. */
function installGlobally(sandbox: Sandbox, name: string) {
  execFileSync('npm', ['install', '--global', `--prefix=${sandbox.home}/.npm-global`, name], { stdio: 'pipe' });
  sandbox.env.PATH = `${sandbox.home}/.npm-global/bin:${sandbox.env.PATH}`;
}

describe.runIf(hasSandbox && process.env.TEST_PROJECTS)('in the sandbox', { timeout: 240_000 }, () => {
  test('npm installs with the network, and tests without it', async () => {
    const sandbox = new Sandbox({
      'package.json': JSON.stringify({
        scripts: { test: 'vitest run && tsx -e "1"' },
        devDependencies: { vitest: '3', vite: '6', tsx: '4' },
      }),
      'a.test.js': `import { expect, test } from 'vitest'; test('adds', () => expect(1 + 1).toBe(2));`,
      '.gitignore': 'node_modules\n.env\n',
      '.env': 'TOKEN=1',
    }).commitAll();
    const offline = await runner(sandbox, ['npm']);
    const failed = await offline.client.ok('execute', { command: 'npm', args: ['install', '--fetch-retries=0'] });
    expect(failed.text).toContain('--allow network');
    const online = await runner(sandbox, ['npm'], network);
    expect((await online.run('npm install')).text).toMatch(/created: package-lock.json/);
    for (const { run } of [offline, online]) expect((await run('npm test')).text).toMatch(/1 passed/);
    await online.run('npm ci');
  });

  test('a pnpm workspace installs and runs', async () => {
    const sandbox = new Sandbox({
      'package.json': '{}',
      'pnpm-workspace.yaml': 'packages: [packages/*]',
      'packages/lib/package.json': JSON.stringify({ name: 'lib', dependencies: { ms: '2' } }),
      'packages/lib/index.js': 'module.exports = require("ms")("2s")',
      'packages/app/package.json': JSON.stringify({
        name: 'app',
        dependencies: { lib: 'workspace:*' },
        scripts: { test: `node -p "require('lib')"` },
      }),
      '.gitignore': 'node_modules\n',
    }).commitAll();
    installGlobally(sandbox, 'pnpm@10');
    await (await runner(sandbox, ['pnpm'], network)).run('pnpm install');
    expect((await (await runner(sandbox, ['pnpm'])).run('pnpm -r test')).text).toContain('2000');
    expect(sandbox.git('status', '-s')).toBe('?? pnpm-lock.yaml\n');
  });

  test('pytest runs in a virtualenv', async () => {
    const sandbox = new Sandbox({
      'test_a.py': 'def test_a(tmp_path):\n    (tmp_path / "f").write_text("")\n',
      '.gitignore': '.venv\n',
    }).commitAll();
    await (await runner(sandbox, ['python3'])).run('python3 -m venv --system-site-packages .venv');
    const { run } = await runner(sandbox, ['.venv/bin/python']);
    expect((await run('python -m pytest -q -p no:cacheprovider')).text).toContain('1 passed');
  });

  test('make runs a C compiler', async () => {
    const sandbox = new Sandbox({
      Makefile: 'run: a\n\t./a\n',
      'a.c': '#include <stdio.h>\nint main() { puts("from C"); }',
    });
    expect((await (await runner(sandbox, ['make'])).run('make')).text).toMatch(/created: a\.[^]*from C/);
  });

  test.each(['shown', 'hidden'])('go builds, with the git directory %s', async (kind) => {
    const sandbox = new Sandbox({
      'go.mod': 'module a\n',
      'a.go': 'package main\nfunc main() { print("from Go") }\n',
      ...(kind === 'hidden' && { '.env': '' }),
    }).commitAll();
    await (await runner(sandbox, ['go'])).run('go build');
    expect(execFileSync('sh', ['-c', './a 2>&1'], { cwd: sandbox.root, encoding: 'utf8' })).toBe('from Go');
  });

  test('a formatter over 100 files is undone', async () => {
    const sandbox = new Sandbox(
      Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`src/${n}.js`, `let  a=${n}`])),
    ).commitAll();
    sandbox.write({ 'src/0.js': 'let  mine' });
    const before = sandbox.snapshot('src');
    installGlobally(sandbox, 'prettier@3');
    const { run, client } = await runner(sandbox, ['prettier']);
    const { data } = await run('prettier --write src');
    expect([data.changed.length, sandbox.read('src/7.js')]).toEqual([100, 'let a = 7;\n']);
    await client.ok('undo', { undo_id: data.undo_id });
    expect(sandbox.snapshot('src')).toEqual(before);
  });

  test('a dev server is reached, reloads on an edit, and stops whole', async () => {
    const sandbox = new Sandbox({
      'package.json': JSON.stringify({ scripts: { dev: 'vite' }, devDependencies: { vite: '6' } }),
      'index.html': '<script type="module" src="/a.js"></script>',
      'a.js': 'console.log("first")',
      '.gitignore': 'node_modules\n.env\n',
      '.env': 'TOKEN=1',
    }).commitAll();
    const free = net.createServer();
    await new Promise<void>((resolve) => free.listen(0, '127.0.0.1', resolve));
    const { port } = free.address() as net.AddressInfo;
    await new Promise((resolve) => free.close(resolve));
    const { run, client } = await runner(sandbox, ['npm'], network);
    await run('npm install');
    const { process_id } = (await run(`npm run dev -- --host 127.0.0.1 --port ${port}`, { background: true })).data;
    expect((await client.ok('process', { process_id, wait_for: `:${port}/` })).text).toContain('ready');
    const served = async () => (await fetch(`http://127.0.0.1:${port}/a.js`)).text();
    expect(await served()).toContain('first');
    await client.ok('edit', { path: 'a.js', edits: [{ old_text: 'first', new_text: 'second' }] });
    expect((await client.ok('process', { process_id, wait_for: 'reload' })).data.stdout).toContain('a.js');
    await expect.poll(served, patiently).toContain('second');

    const isLeft = (pid: string) => {
      try {
        return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`${sandbox.root}/node_modules`);
      } catch {
        return false;
      }
    };
    expect(fs.readdirSync('/proc').some(isLeft)).toBe(true);
    await client.ok('process', { process_id, stop: true });
    expect(fs.readdirSync('/proc').filter(isLeft)).toEqual([]);
  });
});
