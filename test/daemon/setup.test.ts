import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { toolCall } from '../support/piped.ts';
import { executable, project, Sandbox } from '../support/sandbox.ts';

const applicationData =
  { darwin: 'Library/Application Support', win32: 'AppData/Roaming' }[process.platform as string] ?? '.config';
const cursorFile = '../home/.cursor/mcp.json';
const codexFile = '../home/.codex/config.toml';

test.each([
  ['claude-code', '.claude.json', 'mcpServers'],
  ['claude-desktop', `${applicationData}/Claude/claude_desktop_config.json`, 'mcpServers'],
  ['cursor', '.cursor/mcp.json', 'mcpServers'],
  ['vscode', `${applicationData}/Code/User/mcp.json`, 'servers'],
  ['gemini', '.gemini/settings.json', 'mcpServers'],
])('setup %s prints the entry, and writes it only when told to', (host, name, section) => {
  const sandbox = new Sandbox();
  const file = path.join(sandbox.home, name);
  const printed = sandbox.run(['setup', host, '--daemon']);
  expect(printed.stderr).toContain(file);
  expect(JSON.parse(printed.stdout)[section].scopefs).toMatchObject({
    command: process.execPath,
    args: [executable, sandbox.root, '--daemon'],
  });
  expect(sandbox.exists(file)).toBe(false);
  expect(sandbox.run(['setup', host, '--daemon', '--write']).status).toBe(0);
  expect(sandbox.read(file)).toBe(printed.stdout);
});

test('a packaged Claude Desktop gets the entry in the file that it reads', () => {
  const sandbox = new Sandbox();
  const packaged = 'AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json';
  const file = path.join(sandbox.home, packaged);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, '{}');
  expect(sandbox.run(['setup', 'claude-desktop', '--write']).status).toBe(0);
  expect(JSON.parse(sandbox.read(file)).mcpServers.scopefs.args).toEqual([executable, sandbox.root]);
});

test('the entry works from any folder, with no PATH', () => {
  const sandbox = new Sandbox({ 'my notes/a.txt': 'hello', 'my notes/-x': '' });
  const { stdout } = sandbox.run(['setup', 'cursor', 'my notes', '--deny=-x', '--exec', 'git']);
  const { command, args } = JSON.parse(stdout).mcpServers.scopefs;
  const input = ['a.txt', '-x'].map((name, id) => toolCall(id, 'read', { path: name })).join('\n');
  const served = spawnSync(command, args, {
    cwd: sandbox.home,
    env: { ...sandbox.env, PATH: '' },
    input,
    encoding: 'utf8',
  });
  expect(served.stdout).toContain('hello');
  expect(served.stdout).toContain('permission_denied');
});

test('--write keeps comments, other servers, a BOM, CRLF, the mode and a link, and can be repeated', () => {
  const kept = [
    '\uFEFF{',
    '\t// mine',
    '\t"mcpServers": {',
    '\t\t"other": {"command":"x",  "args":["1"]}, // théirs',
    '\t},',
    '\t"big": 12345678901234567890',
    '}',
    '',
  ];
  const sandbox = new Sandbox({
    '../dotfiles/mcp.json': kept.join('\r\n'),
    [cursorFile]: { link: '../../dotfiles/mcp.json' },
  });
  fs.chmodSync(sandbox.path(cursorFile), 0o640);
  const mode = fs.statSync(sandbox.path(cursorFile)).mode;
  sandbox.run(['setup', 'cursor', '--write', '--read-only']);
  sandbox.write({ [cursorFile]: sandbox.read(cursorFile).replace('"env": {', '"env": { "A": "1",') });
  expect(sandbox.run(['setup', 'cursor', '.', '--write', '--yes']).status).toBe(0);

  const text = sandbox.read('../dotfiles/mcp.json');
  for (const line of kept) expect(text.split('\r\n')).toContain(line);
  expect(text).not.toMatch(/[^\r]\n/);
  expect(parse(text.slice(1)).mcpServers.scopefs).toMatchObject({ env: { A: '1' }, args: [executable, sandbox.root] });
  expect(fs.lstatSync(sandbox.path(cursorFile)).isSymbolicLink()).toBe(true);
  expect(fs.statSync(sandbox.path(cursorFile)).mode).toBe(mode);
});

test("Codex's TOML gets one table, and the rest stays", () => {
  const before = '# mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "y"';
  const after = 'startup_timeout_sec = 30\n\n[mcp_servers.scopefs.env]\nA = "1"\n';
  const sandbox = new Sandbox({ [codexFile]: before });
  sandbox.run(['setup', 'codex', '--write', '--read-only']);
  sandbox.write({ [codexFile]: sandbox.read(codexFile) + after });
  sandbox.run(['setup', 'codex', '.', '--write', '--yes']);
  const [command, ...args] = [process.execPath, executable, sandbox.root].map((text) => JSON.stringify(text));
  expect(sandbox.read(codexFile).replace(/^env_vars = .*\n/m, '')).toBe(
    `${before}\n\n[mcp_servers.scopefs]\ncommand = ${command}\nargs = [${args.join(', ')}]\n${after}`,
  );
});

const cursorArguments = (sandbox: Sandbox) => JSON.parse(sandbox.read(cursorFile)).mcpServers.scopefs.args.slice(1);

test.each([
  ['a folder', ['a'], ['b'], /leaves out: \S*a'?\n/],
  ['a permissions file', ['--permissions', '../permissions.json'], ['a'], /leaves out: --permissions=/],
  [
    'the DIR that narrows a file',
    ['a', '--permissions=../permissions.json'],
    ['--permissions=../permissions.json'],
    /leaves out/,
  ],
  ['--read-only', ['a', '--read-only'], ['a'], /leaves out: --read-only\n/],
  ['a deny', ['a', '--deny=x', '--deny=y'], ['a', '--deny=y'], /leaves out: --deny=x\n/],
])('a second setup drops %s only with --yes, and keeps a backup', (_, first, second, cause) => {
  const sandbox = new Sandbox({ 'a/': '', 'b/': '' });
  sandbox.permissions({ reader: { read: ['a'] } });
  sandbox.run(['setup', 'cursor', '--write', ...first]);
  const before = sandbox.read(cursorFile);
  expect(sandbox.run(['setup', 'cursor', '--write', ...second])).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/^Before: .*\nAfter: /),
    stderr: expect.stringMatching(cause),
  });
  expect(sandbox.read(cursorFile)).toBe(before);

  const { stdout } = sandbox.run(['setup', 'cursor', '--write', '--yes', ...second]);
  const backup = /is kept as (.*)/.exec(stdout)![1]!;
  expect(sandbox.read(cursorFile)).not.toBe(before);
  expect([sandbox.read(backup), backup.startsWith(sandbox.state)]).toEqual([before, true]);
});

test('a second setup adds a folder and takes a right away unasked, and with no DIR it keeps the scope', () => {
  const sandbox = new Sandbox({ 'a/': '', 'b/': '' });
  sandbox.run(['setup', 'cursor', '--write', 'a', '--allow=git-network']);
  sandbox.run(['setup', 'cursor', '--write', 'a', 'b', '--deny=x']);
  sandbox.run(['setup', 'cursor', '--write', '--daemon']);
  expect(cursorArguments(sandbox)).toEqual([sandbox.path('a'), sandbox.path('b'), '--deny=x', '--daemon']);
});

test("an entry written by hand keeps the host's variables, and one that is not understood is replaced only with --yes", () => {
  const config = (scopefs: object) => ({ [cursorFile]: JSON.stringify({ mcpServers: { scopefs } }) });
  const sandbox = new Sandbox(config({ command: 'npx', args: ['-y', '/clone', '${workspaceFolder}', '--deny', 'x'] }));
  sandbox.run(['setup', 'cursor', '--write']);
  expect(cursorArguments(sandbox)).toEqual(['${workspaceFolder}', '--deny=x']);
  sandbox.write(config({ command: 'docker', args: ['run', 'scopefs'] }));
  expect(sandbox.run(['setup', 'cursor', '--write']).stderr).toContain('leaves out: docker run scopefs');
});

test('Codex is told to pass ssh, proxies and granted variables, beside those that the entry had', () => {
  const table = `[mcp_servers.scopefs] # mine\nenv_vars = ['MINE']\nargs = [\n  'ROOT', # "not this"\n]\ncommand = 'scopefs'\n`;
  const sandbox = new Sandbox();
  sandbox.write({ [codexFile]: table.replace('ROOT', sandbox.root) });
  sandbox.env.GNUPGHOME = '/keys';
  sandbox.env.HOST_TOKEN = 'secret';
  expect(sandbox.run(['setup', 'codex', '--write', '--env', 'DATABASE_URL']).status).toBe(0);
  const valueOf = (key: string) => JSON.parse(new RegExp(`^${key} = (.*)`, 'm').exec(sandbox.read(codexFile))![1]!);
  expect(valueOf('args')).toEqual([executable, sandbox.root, '--env=DATABASE_URL']);
  expect(valueOf('env_vars')).toEqual(
    expect.arrayContaining(['MINE', 'SSH_AUTH_SOCK', 'https_proxy', 'GNUPGHOME', 'SCOPEFS_STATE_DIR', 'DATABASE_URL']),
  );
  expect(valueOf('env_vars')).not.toContain('HOST_TOKEN');
});

test("Gemini's entry goes to GEMINI_CLI_HOME, and refers to the ssh agent and names the state folder", () => {
  const sandbox = new Sandbox();
  Object.assign(sandbox.env, { GEMINI_CLI_HOME: sandbox.path('../other'), SSH_AUTH_SOCK: sandbox.path('agent') });
  sandbox.run(['setup', 'gemini', '--write']);
  expect(JSON.parse(sandbox.read('../other/.gemini/settings.json')).mcpServers.scopefs.env).toEqual({
    SSH_AUTH_SOCK: '$SSH_AUTH_SOCK',
    SCOPEFS_STATE_DIR: sandbox.state,
  });
});

test('under Homebrew the entry names the link that an upgrade keeps', () => {
  needs('symbolic links', 'a shell');
  const node = 'brew/Cellar/node@22/22.1.0/bin/node';
  const sandbox = new Sandbox({ [node]: '' });
  sandbox.write({ 'brew.cjs': `process.execPath = ${JSON.stringify(sandbox.path(node))}` });
  sandbox.env.NODE_OPTIONS = `--require ${JSON.stringify(sandbox.path('brew.cjs'))}`;
  const command = () => JSON.parse(sandbox.run(['setup', 'cursor']).stdout).mcpServers.scopefs.command;
  expect(command()).toBe(sandbox.path(node));
  sandbox.write({ 'brew/opt/node@22': { link: '../Cellar/node@22/22.1.0' } });
  expect(command()).toBe(sandbox.path('brew/opt/node@22/bin/node'));
});

test.each([
  ['cursor', cursorFile, '{\n"mcpServers": {', 'not valid JSON at line 2'],
  ['cursor', cursorFile, '{"mcpServers": []}', 'not an object'],
  ['cursor', cursorFile, '{"mcpServers": {"scopefs": {"url": "x"}}}', 'HTTP server'],
  ['cursor', cursorFile, '{"mcpServers": {}, "mcpServers": {}}', 'stands twice'],
  ['cursor', cursorFile, Buffer.from('{"a": "é"}', 'latin1'), 'not UTF-8'],
  ['codex', codexFile, '[mcp_servers."scopefs"]\ncommand = "x"\n', 'another form'],
  ['codex', codexFile, '[mcp_servers]\nscopefs = { command = "x" }\n', 'another form'],
  ['codex', codexFile, 'mcp_servers = { other = { command = "x" } }\n', 'another form'],
])('setup %s leaves %s alone when it holds %j', (host, file, content, cause) => {
  const sandbox = new Sandbox({ [file]: content });
  const before = sandbox.snapshot('../home');
  expect(sandbox.run(['setup', host, '--write'])).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(sandbox.snapshot('../home')).toEqual(before);
});

test.each([
  [['cursr'], 'Did you mean "cursor"?'],
  [['cursor', 'missing'], 'No root exists'],
  [['cursor', '--deny', '${HOME}'], 'for a variable'],
])('setup %j is refused', (args, cause) => {
  expect(new Sandbox().run(['setup', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});

test('server.json describes this package', () => {
  const [server, { name, version }] = ['server.json', 'package.json'].map((file) =>
    JSON.parse(fs.readFileSync(path.join(project, file), 'utf8')),
  );
  expect(server).toMatchObject({ version, packages: [{ identifier: name, version }] });
});
