import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { executable, Sandbox } from '../support/sandbox.ts';

const byCheck = (json: string) => Object.fromEntries(JSON.parse(json).map((each: any) => [each.check, each]));
const failing = (status: string, detail: string, cure: string) => ({
  status,
  detail: expect.stringContaining(detail),
  cure: expect.stringContaining(cure),
});

test('doctor finds no problem in a working set-up', () => {
  const box = new Sandbox();
  box.run(['setup', 'codex', '--write', '--read-only']);
  const { status, stdout } = box.run(['doctor']);
  for (const check of ['Node', 'git', 'ripgrep', 'Packages', 'State folder'])
    expect(stdout).toMatch(new RegExp(`^ok +${check} `, 'm'));
  expect(stdout).toMatch(/^ok +Codex +scopefs .* --read-only$/m);
  expect(stdout).toMatch(/^- +Cursor +not set up.*scopefs setup cursor/m);
  expect(status).toBe(0);
});

test('doctor names the cure for each thing that the machine lacks', () => {
  const box = new Sandbox({ '../state': 'a file', '../copy/': '' });
  for (const name of ['scopefs.cjs', 'main.cjs', 'serve.cjs'])
    fs.copyFileSync(path.join(path.dirname(executable), name), box.path(`../copy/${name}`));
  const env = { ...box.env, PATH: '' };
  const { status, stdout } = spawnSync(process.execPath, [box.path('../copy/scopefs.cjs'), 'doctor', '--json'], {
    env,
    encoding: 'utf8',
  });
  expect(byCheck(stdout)).toMatchObject({
    git: failing('problem', 'not installed', 'Install git'),
    ripgrep: failing('problem', 'is missing', 'Install scopefs again'),
    Packages: failing('problem', 'rregex', 'Install scopefs again'),
    'State folder': failing('problem', 'cannot be written', 'SCOPEFS_STATE_DIR'),
    ...(process.platform === 'linux' && { Sandbox: failing('warning', 'confirmation', 'Install bubblewrap') }),
  });
  expect(status).toBe(1);
});

test('doctor notices that no watch is left', () => {
  needs('inotify');
  const full = `require('fs').watch = () => { throw Object.assign(new Error(), { code: 'ENOSPC' }); }`;
  const box = new Sandbox({ 'full.cjs': full });
  box.env.NODE_OPTIONS = `--require ${JSON.stringify(box.path('full.cjs'))}`;
  expect(byCheck(box.run(['doctor', '--json']).stdout).Watches).toMatchObject(failing('warning', 'No watch', 'sysctl'));
});

test("doctor finds what is wrong with each host's entry, and its cure works", () => {
  const box = new Sandbox({ '../home/.gemini/settings.json': '{\n  "mcpServers":' });
  const entry = (command: string, ...args: string[]) => ({ command, args: [executable, ...args] });
  const added = { mcpServers: { fs: entry(process.execPath, box.path('gone')) } };
  box.write({
    '../home/.cursor/mcp.json': JSON.stringify({
      mcpServers: { scopefs: entry(box.path('old/node'), box.home, '--read-only') },
    }),
    '../home/.claude.json': JSON.stringify({ projects: { [box.root]: added } }),
  });
  expect(byCheck(box.run(['doctor', '--json']).stdout)).toMatchObject({
    Cursor: failing('problem', 'is not there', 'scopefs setup cursor --write'),
    'Claude Code': failing('problem', 'No root exists', `"fs in ${box.root}"`),
    'Gemini CLI': failing('problem', 'line 2', 'Correct'),
  });
  box.run(['setup', 'cursor', '--write']);
  expect(byCheck(box.run(['doctor', '--json']).stdout).Cursor).toMatchObject({
    status: 'ok',
    detail: expect.stringMatching(/home'? --read-only$/),
  });
});
