import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import type { Era } from './client.ts';
import { executable, type Sandbox } from './sandbox.ts';

export const envelope = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

export function request(id: number | string, method: string, params: object = {}, era: Era = 'legacy') {
  return JSON.stringify({
    jsonrpc: '2.0',
    id,
    method,
    params: era === 'modern' ? { ...params, _meta: envelope } : params,
  });
}

export const toolCall = (id: number | string, name: string, args: object, era?: Era) =>
  request(id, 'tools/call', { name, arguments: args }, era);

export const cancellation = (requestId: number) =>
  JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });

/** Waits until `check` stops throwing, however busy the machine is. */
export const eventually = <Result>(check: () => Result | Promise<Result>) =>
  vi.waitFor(check, { timeout: 40_000, interval: 20 });

export function isAlive(pid: number) {
  try {
    // An orphan that nobody reaps, as in a container, has ended too.
    if (process.platform === 'linux') return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The built command on bare pipes, for what the official client would never send. */
export class Piped {
  readonly child;
  readonly messages: any[] = [];
  readonly exited: Promise<number | null>;
  stderr = '';

  constructor(sandbox: Sandbox, args: string[], env: Record<string, string> = {}) {
    this.child = spawn(process.execPath, [executable, ...args], { cwd: sandbox.root, env: { ...sandbox.env, ...env } });
    this.exited = once(this.child, 'close').then(([code]) => code);
    onTestFinished(async () => {
      this.child.kill();
      this.child.stdout.resume();
      await this.exited;
    });
    let unfinished = '';
    this.child.stdout.setEncoding('utf8').on('data', (text: string) => {
      const lines = (unfinished + text).split('\n');
      unfinished = lines.pop()!;
      for (const line of lines) this.messages.push(JSON.parse(line));
    });
    this.child.stderr.on('data', (chunk) => (this.stderr += chunk));
    this.child.stdin.on('error', () => {});
  }

  send(...lines: string[]) {
    this.child.stdin.write(lines.map((line) => `${line}\n`).join(''));
    return this;
  }

  replyTo(id: number | string) {
    return eventually(
      () =>
        this.messages.find((message) => message.id === id) ??
        Promise.reject(new Error(`No reply to ${id}. ${this.stderr}`)),
    );
  }

  /** Closes stdin, and gives the exit status. */
  end(last: string | Buffer = '') {
    this.child.stdin.end(last);
    return this.exited;
  }
}
