import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { RpcClient } from '../support/rpc-process.ts';

/** How each peer does a step's job. Ripgrep's is its arguments; a server's is a tool and its input. */
export interface PeerCalls {
  reference?: [tool: string, input: object];
  cyanheads?: [tool: string, input: object];
  ripgrep?: string[];
  fff?: (finder: any) => unknown;
}

export interface Step {
  measure: string;
  /** `previous` is the reply to the step before. */
  run(server: RpcClient, previous: string): Promise<string>;
  /** What a right reply holds, so that a wrong one is never timed as a success. */
  expected: RegExp;
  /** For a change, and for the first call of a kind. Any other is repeated, and its median is taken. */
  once?: boolean;
  peers?: PeerCalls;
}

export interface Shape {
  fullSize: number;
  /** What the size counts. */
  unit: string;
  /** Fills an empty folder, and gives the server's arguments if they are more than that folder. */
  build(root: string, size: number): string[] | void;
  steps(root: string, size: number): Step[];
}

export function step(measure: string, tool: string, args: object, expected: RegExp, peers?: PeerCalls): Step {
  return { measure, run: (server) => server.call(tool, args), expected, peers };
}

export function once(...parts: Parameters<typeof step>): Step {
  return { ...step(...parts), once: true };
}

export function nextPage(tool: string, expected: RegExp): Step {
  const run: Step['run'] = (server, previous) => server.call(tool, { cursor: /next_cursor: (\w+)/.exec(previous)![1] });
  return { measure: 'its next page', run, expected };
}

export const undoing: Step = {
  measure: 'undo that',
  run: (server, previous) => server.call('undo', { undo_id: /undo_id: (\w+)/.exec(previous)![1] }),
  expected: /Undone/,
  once: true,
};

/** What a host asks for as it opens. */
export const resourcePages: Step = {
  measure: '`resources/list`, up to 20 pages',
  async run(server) {
    let page = await server.request('resources/list');
    for (let count = 1; count < 20 && page.nextCursor; count++)
      page = await server.request('resources/list', { cursor: page.nextCursor });
    return page.resources.at(-1).uri;
  },
  expected: /^file:/,
};

export const changed = /undo_id/;

export function put(root: string, relative: string, content: string) {
  const file = path.join(root, relative);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

/** A small source file, with one identifier that no other has. */
export const source = (index: number) => `export function handler${index}End(request) {\n  return request.body;\n}\n`;

export const range = (length: number) => Array.from({ length }, (_, index) => index);

export function git(root: string, args: string[], input?: string) {
  execFileSync('git', args, { cwd: root, input, stdio: 'pipe' });
}

export function startRepository(root: string) {
  git(root, ['init', '--initial-branch=main']);
  const settings = {
    'user.name': 'Bench',
    'user.email': 'bench@example.com',
    'commit.gpgSign': 'false',
    'gc.auto': '0',
  };
  for (const setting of Object.entries(settings)) git(root, ['config', ...setting]);
}

export function commitAll(root: string) {
  startRepository(root);
  git(root, ['add', '--all']);
  git(root, ['commit', '--quiet', '--no-verify', '-m', 'Start']);
}
