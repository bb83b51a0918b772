import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { RpcProcess } from './rpc-process.ts';

export const project = path.resolve(import.meta.dirname, '../..');
const peers = path.join(project, 'bench/peers');
export const executable = path.join(project, 'dist/scopefs.cjs');

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'scopefs-bench-')));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));
process.env.SCOPEFS_STATE_DIR = path.join(scratch, 'state');

/** A new empty folder, removed at exit. */
export function scratchFolder() {
  return fs.mkdtempSync(path.join(scratch, 'tree-'));
}

/** The path of a peer's module. The peers are installed on first use. */
export function peerPath(specifier: string) {
  if (!fs.existsSync(path.join(peers, 'node_modules'))) {
    execFileSync(process.execPath, [process.env.npm_execpath!, 'ci', `--prefix=${peers}`], { stdio: ['ignore', 2, 2] });
  }
  const direct = path.join(peers, 'node_modules', specifier);
  return fs.statSync(direct, { throwIfNoEntry: false })?.isFile()
    ? direct
    : createRequire(`${peers}/`).resolve(specifier);
}

export function startScopefs(...args: string[]) {
  return new RpcProcess([executable, ...args]).initialize();
}

export function startReference(...roots: string[]) {
  return new RpcProcess([peerPath('@modelcontextprotocol/server-filesystem/dist/index.js'), ...roots]).initialize();
}

/** The environment of a server that has seen no tree before. */
export const withNewState = () => ({ SCOPEFS_STATE_DIR: scratchFolder() });

export function startScopefsWith(env: Record<string, string>, ...args: string[]) {
  return new RpcProcess([executable, ...args], { env }).initialize();
}
