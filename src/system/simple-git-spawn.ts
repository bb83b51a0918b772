// simple-git cannot be told how to start git, so the build gives it this file in the place of node:child_process.
import type { ChildProcess } from 'node:child_process';
import type { Environment } from './environment.ts';
import { startProcess } from './process.ts';

export function spawn(program: string, args: string[], { cwd, env }: { cwd: string; env: Environment }): ChildProcess {
  return startProcess({ program, args, cwd, environment: env }).child;
}
