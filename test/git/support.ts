import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect } from 'vitest';
import type { TestClient } from '../support/client.ts';
import { needs } from '../support/needs.ts';
import { slashed, type Sandbox, type Tree } from '../support/sandbox.ts';

/** Splits a command line at spaces. `␣` stands for a space inside a word. */
export const words = (line: string) => line.split(' ').map((word) => word.replaceAll('␣', ' '));

export function realGit(sandbox: Sandbox, args: string[], cwd = '.') {
  const { stdout, stderr, status } = spawnSync('git', args, {
    cwd: sandbox.path(cwd),
    env: sandbox.env,
    encoding: 'utf8',
  });
  return { stdout, stderr, exit_code: status };
}

export function commit(sandbox: Sandbox, message: string, tree: Tree) {
  sandbox.write(tree);
  sandbox.commitAll(message);
}

/** Runs a command through `execute_git`. Git itself must succeed too. */
export async function git(client: TestClient, line: string, cwd?: string) {
  const reply = await client.ok('execute_git', { args: words(line), cwd });
  expect(reply.data.exit_code, reply.text).toBe(0);
  return reply;
}

export const refused = (client: TestClient, code: string, line: string, cwd?: string) =>
  client.fails(code, 'execute_git', { args: words(line), cwd });

export function script(sandbox: Sandbox, file: string, body: string) {
  needs("git's shell");
  sandbox.write({ [file]: `#!/bin/sh\n${body}\n` });
  fs.chmodSync(sandbox.path(file), 0o755);
  return slashed(sandbox.path(file));
}

export function addUserConfig(sandbox: Sandbox, text: string) {
  fs.appendFileSync(sandbox.path('../home/.gitconfig'), `${text}\n`);
}

/** Makes the index large enough for `status` to take untracked files from the catalog. */
export const padding = Object.fromEntries(
  Array.from({ length: 500 }, (_, n) => [`pad/${String(n).padStart(220, 'p')}`, '']),
);

/** Twenty different lines, so that git can tell a rename from a new file. */
export const lines = (word: string) => Array.from({ length: 20 }, (_, index) => `${word} line ${index}\n`).join('');

export const gitIsBefore = (minor: number) =>
  Number(/2\.(\d+)/.exec(spawnSync('git', ['version'], { encoding: 'utf8' }).stdout)?.[1]) < minor;
