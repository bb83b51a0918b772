import fs from 'node:fs';
import net from 'node:net';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { patiently, script, secret, shell } from './support.ts';

const privateKey = `-----BEGIN PRIVATE KEY-----\n${secret}\n-----END PRIVATE KEY-----\n`;

/** A server of the test's own, which greets whoever connects. */
async function greeter(address: net.ListenOptions) {
  const server = net.createServer((socket) => socket.on('error', () => {}).end('greeted'));
  onTestFinished(() => void server.close());
  await new Promise<void>((resolve) => server.listen(address, resolve));
  return server.address() as net.AddressInfo;
}

const dial = (address: object) =>
  `"${process.execPath}" -e 'net.connect(${JSON.stringify(address)}).on("error", (e) => console.error(e.code)).pipe(process.stdout)'`;
const bwrapPath = () =>
  process.env
    .PATH!.split(':')
    .map((folder) => `${folder}/bwrap`)
    .find(fs.existsSync)!;
const withNode = ['--exec', process.execPath];

describe('in the sandbox', () => {
  beforeEach(() => needs('bubblewrap'));

  test('a program reads what the client may, and is told the grant that it lacks', async () => {
    const sandbox = new Sandbox({
      a: 'open',
      'node_modules/x/.env': secret,
      'hr/pay': secret,
      'tls.pem': privateKey,
      'public.pem': '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n',
      '.gitignore': 'node_modules',
      link: { link: '../outside/f' },
      '../outside/f': secret,
      '../home/diary': secret,
    });
    const closed = ['node_modules/x/.env', 'hr/pay', 'tls.pem', 'link', sandbox.path('../outside/f')];
    const { sh } = await shell(sandbox, ['--deny', 'hr']);
    const { text } = await sh(
      `cat a public.pem ${closed.join(' ')} ~/diary; grep -rs ${secret.slice(0, 6)} ${sandbox.base}`,
    );
    expect(text).toContain('open-----BEGIN CERT');
    expect(text).not.toContain(secret);
    expect((await sh('cat node_modules/x/.env')).text).toContain('--unprotect');
    expect((await sh('cat hr/pay')).text).toContain('the deny rule "hr"');
    expect((await sh(`cat ${closed[4]}`)).text).toContain('--exec-read DIR');

    const twin = await shell(sandbox, ['--unprotect', '.env', '--unprotect', '*.pem', '--exec-read', '../outside']);
    for (const file of closed) expect((await twin.sh(`cat ${file}`)).text).toContain(secret);
    expect((await twin.sh('echo x > ../outside/f')).text).toMatch(/outside the roots, so programs cannot change it/);
  });

  test('no rename, link or mode carries a file away from its rule, and nothing stray is left', async () => {
    const sandbox = new Sandbox({ 'a/b/pay': secret, 'c/.env': secret, 'ro/f': '1', '.vscode/tasks.json': '{}' });
    fs.writeFileSync(Buffer.from(`${sandbox.root}/\xff.env`, 'latin1'), secret);
    const before = sandbox.snapshot('a');
    const names = fs.readdirSync(sandbox.root);
    const { sh } = await shell(sandbox, ['--deny', 'a/b/pay', '--read', 'ro']);
    const tries = 'mv a z; mv a/b a/y; mv .vscode v; ln c/.env l; ln ro/f m; echo 2 > ro/f; umount c/.env; chmod 100 c';
    await sh(`${tries}; echo x > .vscode/tasks.json`);
    expect((await sh('chmod 700 c; cat c/.env a/*/pay z/*/pay *.env')).text).not.toContain(secret);
    expect([sandbox.snapshot('a'), sandbox.read('ro/f'), sandbox.read('.vscode/tasks.json')]).toEqual([
      before,
      '1',
      '{}',
    ]);
    expect(names.every((name) => fs.readdirSync(sandbox.root).includes(name))).toBe(true);
    expect(['l', 'm'].filter((name) => sandbox.exists(name))).toEqual([]);
  });

  test('a run leaves the folder as it was, has no capabilities, and acts on no variable outside', async () => {
    const sandbox = new Sandbox({ a: '1', 'sub/.env': secret }).commitAll();
    const before = sandbox.snapshot();
    const { sh } = await shell(sandbox);
    const { data } = await sh(
      'ls -A; grep CapEff /proc/self/status; test -w /proc/sys/kernel/core_pattern || echo sealed',
      {
        env: [`LD_DEBUG=files`, `LD_DEBUG_OUTPUT=${sandbox.path('../home/trace')}`],
      },
    );
    expect(data.stdout).toBe('.git\na\nsub\nCapEff:\t0000000000000000\nsealed\n');
    expect([sandbox.snapshot(), fs.readdirSync(sandbox.home)]).toEqual([before, ['.gitconfig']]);
    expect((await sh('test -r /etc/shadow && cat /etc/shadow')).data.stdout).toBe('');
  });

  test('what is new and makes something run is set aside, and a protected link is put back', async () => {
    const sandbox = new Sandbox({ 'mine/notes': 'mine', 'conf.json': '{}', 'app/.mcp.json': { link: '../conf.json' } });
    const text = `mkdir -p deep/.vscode shut other mine/objects mine/refs; echo bad > deep/.vscode/tasks.json; git init -q repo
      echo bad > shut/.mcp.json; chmod 100 shut; ln -s other .claude; echo 'ref: refs/heads/x' > mine/HEAD
      rm app/.mcp.json; echo bad > app/.mcp.json; echo x > a.log; echo A=1 > .env; echo fine > kept`;
    const made = ['deep/.vscode/tasks.json', 'shut/.mcp.json', '.claude', 'a.log'];
    const reply = await (await shell(sandbox, ['--deny', '*.log'])).sh(text);
    expect([...made, 'repo/.git', 'mine/HEAD'].filter((name) => sandbox.exists(name))).toEqual([]);
    expect(['mine/notes', 'app/.mcp.json', 'kept', '.env'].map((name) => sandbox.read(name))).toEqual([
      'mine',
      '{}',
      'fine\n',
      'A=1\n',
    ]);
    expect(reply.text).toMatch(/Set aside/);
    expect(fs.readdirSync(`${sandbox.state}/set-aside`)).toHaveLength(7);

    const twin = new Sandbox({ 'app/.mcp.json': '' });
    await (await shell(twin, ['--unprotect', '**'])).sh(text);
    fs.chmodSync(twin.path('shut'), 0o700);
    expect(made.filter((name) => twin.exists(name))).toEqual(made);
  });

  test.each(['tools/hooks', 'tools/none/yet', '.'])(
    'hooks are kept from it where core.hooksPath is %s',
    async (hooks) => {
      const sandbox = new Sandbox({ 'tools/hooks/pre-commit': 'old', 'pre-commit': 'old' }).commitAll();
      sandbox.git('config', 'core.hooksPath', hooks);
      const files = [`${hooks}/pre-commit`, `${hooks}/pre-push`];
      const text = `mkdir -p ${hooks}; echo bad | tee ${files.join(' ')} tools/a.txt; :`;
      const written = () =>
        [...files, 'tools/a.txt'].filter((file) => sandbox.exists(file) && sandbox.read(file) === 'bad\n');
      await (await shell(sandbox)).sh(text);
      expect(written()).toEqual(['tools/a.txt']);
      await (await shell(sandbox, ['--unprotect', '**'])).sh(text);
      expect(written()).toHaveLength(3);
    },
  );

  test('a git directory is read-only, has no credentials, and shows only if all in it is readable', async () => {
    const sandbox = new Sandbox({ a: '1', '.gitignore': '.env', '.env': secret }).commitAll('First');
    sandbox.git('remote', 'add', 'origin', `https://me:${secret}@example.com/a.git`);
    sandbox.git('config', 'http.extraHeader', secret);
    const { sh } = await shell(sandbox);
    const seen = await sh(
      `git log --format=%s; git status -s; git remote get-url origin; grep -rs ${secret.slice(0, 6)} .git`,
    );
    expect(seen.data.stdout).toBe('First\nhttps://example.com/a.git\n');
    expect((await sh('echo 2 > a; git add a')).text).toContain('execute_git');

    const everything = 'git cat-file --batch-all-objects --batch';
    sandbox.git('add', '-f', '.env');
    sandbox.git('reset');
    expect((await sh(everything)).text).not.toContain(secret);

    for (const step of ['add private', 'config core.untrackedCache true']) {
      const other = new Sandbox({ a: 'a' }).commitAll();
      other.write({ [`private/${secret}`]: secret });
      for (const args of ['config status.showUntrackedFiles all', step, 'reset', 'status', 'status'])
        other.git(...args.split(' '));
      const look = `${everything}; grep -ao ${secret} .git/index`;
      expect((await (await shell(other, ['--deny', 'private'])).sh(look)).text).not.toContain(secret);
      expect((await (await shell(other)).sh(look)).text).toContain(step === 'add private' ? 'Initial commit' : secret);
    }

    const old = new Sandbox({ 'old.pem': privateKey }).commitAll();
    old.git('rm', 'old.pem');
    old.commitAll();
    expect((await (await shell(old)).sh(everything)).text).not.toContain(secret);
    expect((await (await shell(old, ['--unprotect', '*.pem'])).sh(everything)).text).toContain(secret);
  });

  test("the network needs its grant, and the user's own sockets are never reached", async () => {
    const sandbox = new Sandbox();
    const { port } = await greeter({ host: '127.0.0.1', port: 0 });
    const sockets = [sandbox.path('agent.sock'), sandbox.path('../agent.sock'), `\0${sandbox.base}`];
    for (const path of sockets) await greeter({ path });
    const [offline, online] = [
      await shell(sandbox, withNode),
      await shell(sandbox, [...withNode, '--allow', 'network']),
    ];
    expect((await offline.sh(dial({ host: '127.0.0.1', port }))).text).toMatch(/--allow network[^]*ECONNREFUSED/);
    expect((await online.sh(dial({ host: '127.0.0.1', port }))).text).toBe('greeted');

    // Without perl there is no Landlock, and the seccomp filter serves.
    sandbox.write({ '../few/bwrap': { link: bwrapPath() }, '../few/sh': { link: '/bin/sh' } });
    const filtered = await shell(sandbox, [...withNode, '--allow', 'network'], {
      env: { PATH: sandbox.path('../few') },
    });
    expect((await filtered.sh(dial({ host: '127.0.0.1', port }))).text).toBe('greeted');
    const all = sockets.map((path) => dial({ path })).join('; ');
    for (const { sh } of [offline, online, filtered])
      expect((await sh(all)).data).toMatchObject({ stdout: '', stderr: expect.stringMatching(/^(E\w+\n){3}$/) });
    expect((await (await shell(sandbox, ['--allow', 'unconfined'])).sh(all)).text).toBe('greeted'.repeat(3));
  });

  test("one client's programs share a loopback, a home and a temporary folder, and another's do not", async () => {
    const sandbox = new Sandbox();
    const [one, other] = [await shell(sandbox, withNode), await shell(sandbox, [...withNode, '--deny', 'x'])];
    const serve = `net.createServer((s) => s.end("greeted")).listen(4000, "127.0.0.1", () => console.log("up"))`;
    const id = await one.start(`echo h > ~/f; echo t > /tmp/f; "${process.execPath}" -e '${serve}'`);
    await one.client.ok('process', { ...id, wait_for: 'up' });
    const text = `cat ~/f /tmp/f; ${dial({ host: '127.0.0.1', port: 4000 })}`;
    expect([(await one.sh(text)).data.stdout, (await other.sh(text)).data.stdout]).toEqual(['h\nt\ngreeted', '']);
    expect(sandbox.exists('../home/f')).toBe(false);
  });

  test('a toolchain in the home folder runs, without its credentials or what lies beside it', async () => {
    const sandbox = new Sandbox({
      '../home/.tool/lib/data': 'works',
      '../home/.tool/.npmrc': secret,
      '../home/.local/share/notes': secret,
      '../home/.local/bin/linked': { link: '../../.tool/bin/tool' },
      '../home/diary': secret,
    });
    script(sandbox, '../home/.tool/bin/tool', 'cat ~/.tool/lib/data');
    script(sandbox, '../home/bin/own', 'echo own');
    const PATH = `${sandbox.home}/bin:${sandbox.home}/.local/bin:${process.env.PATH}`;
    const { sh } = await shell(sandbox, [], { env: { PATH } });
    expect((await sh('own; linked; cat ~/.tool/.npmrc ~/diary ~/.local/share/notes')).data.stdout).toBe('own\nworks');
  });

  test('a granted program runs where it is not readable, and an inbox cannot be made a git directory', async () => {
    const sandbox = new Sandbox({ 'inbox/': '', 'tools/notes': secret, '../linked': { link: 'root' } });
    const linked = sandbox.path('../linked');
    script(sandbox, 'tools/run', `cd ${linked}; ls tools; cd inbox; mkdir objects refs; echo > HEAD; echo > a`);
    const rights = { read: ['inbox/*'], write: ['inbox/*'], execute: ['tools/run'] };
    const { client } = await shell(sandbox, ['--permissions', sandbox.permissions({ c: rights }, { roots: [linked] })]);
    expect((await client.ok('execute', { command: 'run' })).data.stdout).toBe('run\n');
    expect(fs.readdirSync(sandbox.path('inbox'))).toEqual(['a', 'objects', 'refs']);
  });

  test('a home folder that is the root keeps its secrets, and gets no caches', async () => {
    const sandbox = new Sandbox({ '../home/.ssh/key': secret, '../home/a': 'open' });
    const { sh } = await shell(sandbox, [sandbox.home], { env: { SCOPEFS_STATE_DIR: `${sandbox.home}/state` } });
    expect((await sh('cat a .ssh/key; ls state; echo > ~/cache')).data.stdout).toBe('open');
    expect(sandbox.exists('../home/cache')).toBe(false);
  });

  test('a run starts again if a file went while it was being mounted, and only then', async () => {
    const sandbox = new Sandbox();
    const [flag, complain] = [
      sandbox.path('../fail'),
      `echo "bwrap: Can't find source path /proc/self/fd/9" >&2; exit 1`,
    ];
    script(
      sandbox,
      '../tools/bwrap',
      `if /bin/rm ${flag} 2> /dev/null; then ${complain}; fi; exec ${bwrapPath()} "$@"`,
    );
    const { sh } = await shell(sandbox, [], { env: { PATH: `${sandbox.path('../tools')}:${process.env.PATH}` } });
    await sh(`echo once >> runs; ${complain}`);
    sandbox.write({ '../fail': '' });
    expect([(await sh('cat runs')).text, fs.existsSync(flag)]).toEqual(['once\n', false]);
  });

  test('a scope that needs too many mounts is refused by the name of its rule', async () => {
    const sandbox = new Sandbox(Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`data/${n}.csv`, ''])));
    const { client } = await shell(sandbox, ['--deny', '*.csv']);
    expect(await client.fails('limit_exceeded', 'execute', { command: 'sh' })).toContain('the deny rule "*.csv"');
    await (await shell(sandbox, ['--deny', 'data'])).sh('true');
  });

  test('beside a background program, a new file that makes something run goes at once, and other files stay', async () => {
    const sandbox = new Sandbox({ '.gitignore': 'node_modules', 'node_modules/': '' });
    const { client, start } = await shell(sandbox, [], { answer: () => 'accept' });
    const file = 'node_modules/new/.mcp.json';
    const id = await start(
      `mkdir node_modules/new; echo bad > ${file}; while [ -e ${file} ]; do sleep 0.02; done; echo gone; sleep 300`,
    );
    const { text, data } = await client.ok('process', { ...id, wait_for: 'gone' });
    expect([data.stdout, data.running, sandbox.exists(file)]).toEqual(['gone\n', true, false]);
    expect(text).toContain(`Set aside ${file}`);

    await client.ok('write', { path: '.vscode/tasks.json', content: '{}' });
    expect((await client.ok('process', { ...id, wait_ms: 20_000 })).text).toMatch(/stopped, since .vscode\/tasks.json/);
    expect(sandbox.read('.vscode/tasks.json')).toBe('{}');
  });

  test('a link is set aside even where a tool has just made a file', async () => {
    const sandbox = new Sandbox();
    const { client, start } = await shell(sandbox);
    const id = await start('read _; rm .claude; ln -s other .claude');
    await client.ok('write', { path: '.claude', content: '' });
    expect((await client.ok('process', { ...id, input: '\n', wait_ms: 20_000 })).text).toContain('Set aside .claude');
    expect(fs.readdirSync(sandbox.root)).toEqual([]);
  });

  test.each(['.env', 'new.csv', 'docs/deep/.env', 'key.pem', '.mcp.json'])(
    'a background program is stopped when %s appears, which stays',
    async (name) => {
      const sandbox = new Sandbox({ 'docs/deep/a': '', 'key.pem': '', '.mcp.json': '' });
      const { client, start } = await shell(sandbox, [sandbox.root, '--deny', '*.csv', '--read', sandbox.path('docs')]);
      const id = await start('echo up; sleep 300');
      await client.ok('process', { ...id, wait_for: 'up' });
      const content = `token = ${secret}\n${privateKey}`;
      fs.appendFileSync(sandbox.path(name), content);
      const { text, data } = await client.ok('process', { ...id, wait_ms: 20_000 });
      expect([data.running, text.includes('csv'), sandbox.read(name)]).toEqual([false, false, content]);
    },
  );

  test('a program is stopped when a save takes the cover off a secret, and the save stays', async () => {
    const sandbox = new Sandbox({ '.env': 'old', 'pkg/.mcp.json': '{}' });
    const { client, start } = await shell(sandbox);
    const id = await start('echo up; sleep 300');
    await client.ok('process', { ...id, wait_for: 'up' });
    sandbox.write({ saved: secret });
    fs.renameSync(sandbox.path('saved'), sandbox.path('.env'));
    fs.renameSync(sandbox.path('pkg'), sandbox.path('moved'));
    await expect.poll(async () => (await client.ok('process')).data.processes[0].running, patiently).toBe(false);
    expect((await client.ok('process', id)).text).toMatch(/stopped, since \S+ was replaced/);
    expect([sandbox.read('.env'), sandbox.read('moved/.mcp.json')]).toEqual([secret, '{}']);
  });

  test("what a program leaves is set aside on the server's exit too", async () => {
    const sandbox = new Sandbox();
    const { client, sh } = await shell(sandbox);
    const call = sh('echo bad > .mcp.json; sleep 300').catch(() => {});
    await expect.poll(() => sandbox.exists('.mcp.json'), patiently).toBe(true);
    process.kill(client.pid, 'SIGTERM');
    await call;
    expect(sandbox.exists('.mcp.json')).toBe(false);
  });
});
