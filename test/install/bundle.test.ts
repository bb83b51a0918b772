import { getMcpConfigForManifest, unpackExtension, validateManifest } from '@anthropic-ai/mcpb';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { exec } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { fakeOpener, patiently } from '../console/support.ts';
import { TestClient } from '../support/client.ts';
import { pdfOf } from '../support/documents.ts';
import { needs } from '../support/needs.ts';
import { project, Sandbox } from '../support/sandbox.ts';

/** By the kernel, which must run the bundle's ripgrep. */
const system = { Darwin: 'macos', Windows_NT: 'windows' }[os.type()] ?? 'linux';

/** As Claude Desktop does it: the entry is imported into a process whose executable is no Node. */
const nodeHost = `
  process.argv.splice(1, 1);
  process.execPath = '/Claude Helper';
  await import((await import('node:url')).pathToFileURL(process.argv[1]));`;

test('the bundle passes the validator, and unpacked it serves the chosen folders', { timeout: 240_000 }, async () => {
  needs('outgoing connections');
  const box = new Sandbox({
    'my notes/a.txt': 'héllo\n',
    'my notes/a.pdf': pdfOf(['Invoice']),
    'more/': '',
    'b.txt': '',
    '../host.mjs': nodeHost,
  });
  const out = box.path('../out');
  await promisify(exec)(`npm run --silent bundle -- ${system} --out "${out}"`, { cwd: project });
  const extensionPath = box.path('../Claude Extensions/scopefs');
  await unpackExtension({ mcpbPath: path.join(out, fs.readdirSync(out)[0]!), outputDir: extensionPath, silent: true });
  expect(validateManifest(extensionPath)).toBe(true);
  const files = fs.readdirSync(extensionPath, { recursive: true, encoding: 'utf8' });
  expect(files.filter((name) => /rg(\.exe)?$/.test(name))).toHaveLength(2);
  // Claude Desktop keeps no mode.
  for (const file of files.map((name) => path.join(extensionPath, name)))
    if (fs.statSync(file).isFile()) fs.chmodSync(file, 0o600);

  const manifest = JSON.parse(box.read(path.join(extensionPath, 'manifest.json')));
  const configOf = (userConfig: any) =>
    getMcpConfigForManifest({ manifest, extensionPath, systemDirs: {}, userConfig, pathSeparator: path.sep });
  const start = async (settings: object) => {
    const { args } = (await configOf({ folders: [box.path('my notes'), box.path('more')], ...settings }))!;
    const command = {
      command: process.execPath,
      args: [box.path('../host.mjs'), ...args!],
      cwd: box.base,
      env: box.env,
    };
    return new TestClient({ era: 'legacy' }).open(new StdioClientTransport(command));
  };
  expect(await configOf({})).toBeUndefined();

  // The stand-in for the browser is a shell script.
  const opener = system === 'windows' ? undefined : fakeOpener(box);
  const client = await start({});
  expect((await client.ok('search', { query: 'h\\pL+o', mode: 'regex' })).text).toContain('a.txt');
  expect((await client.ok('read', { path: 'a.pdf' })).text).toContain('Invoice');
  await client.ok('edit', { edits: [{ path: 'a.txt', old_text: 'l+', regex: true, new_text: 'L' }] });
  await client.ok('copy', { source: 'a.txt', destination: box.path('more/a.txt') });
  expect(box.read('more/a.txt')).toBe('héLo\n');
  await client.fails('permission_denied', 'read', { path: box.path('b.txt') });

  const reader = await start({ read_only: true });
  await reader.ok('read', { path: 'a.txt' });
  await reader.fails('permission_denied', 'delete', { path: 'a.txt' });

  if (!opener) return;
  expect(opener.calls()).toEqual([]);
  await client.fails('confirmation_required', 'write', { path: '.vscode/tasks.json', content: '{}' });
  expect(box.read(await opener.file())).toContain('/questions');
  await start({ show_console: true });
  await expect.poll(opener.calls, patiently).toHaveLength(2);
  const [, url] = /url=([^"]+\/activity)/.exec(box.read(opener.calls()[1]!))!;
  expect(await (await fetch(url!)).text()).toContain('page.js');
});
