import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

/** Node's own variables would add the same cost to every server: extra certificates take 30 ms to load. */
const inherited = () => Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('NODE_')));

/** A server under test, on any transport. */
export abstract class RpcClient {
  onNotification: (message: any) => void = () => {};

  abstract request(method: string, params?: object): Promise<any>;
  abstract close(): Promise<void>;

  /** Calls a tool, and gives its text. A failure throws, so that it is never timed as a success. */
  async call(name: string, args: object = {}): Promise<string> {
    const result = await this.request('tools/call', { name, arguments: args });
    const text = result.content.map((block: any) => block.text ?? '').join('');
    if (result.isError) throw new Error(`${name} failed: ${text}`);
    return text;
  }
}

/** A bare JSON-RPC client on stdio. The SDK's would add the same cost to every server, and hide their differences. */
export class RpcProcess extends RpcClient {
  readonly child: ChildProcessWithoutNullStreams;
  readonly #pending = new Map<number, (message: any) => void>();
  #lastId = 0;

  constructor(args: string[], options: { cwd?: string; env?: Record<string, string> } = {}) {
    super();
    this.child = spawn(process.execPath, args, { cwd: options.cwd, env: { ...inherited(), ...options.env } });
    let stderr = '';
    this.child.stderr.on('data', (chunk) => (stderr = (stderr + chunk).slice(-2000)));
    this.child.stdin.on('error', () => {});
    this.child.on('close', () =>
      this.#pending.forEach((settle) => settle({ error: { message: `exited: ${stderr}` } })),
    );
    createInterface({ input: this.child.stdout }).on('line', (line) => {
      const message = JSON.parse(line);
      if (message.method) return this.onNotification(message);
      this.#pending.get(message.id)?.(message);
      this.#pending.delete(message.id);
    });
  }

  /** Opens with `initialize`, the era that every peer speaks. */
  async initialize() {
    await this.request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'bench', version: '0' },
    });
    this.send({ method: 'notifications/initialized' });
    return this;
  }

  send(message: object) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  request(method: string, params: object = {}): Promise<any> {
    const id = ++this.#lastId;
    return new Promise((resolve, reject) => {
      this.#pending.set(id, ({ result, error }) =>
        error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result),
      );
      this.send({ id, method, params });
    });
  }

  async close() {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return;
    this.child.stdin.end();
    // Not every peer exits at the end of its input.
    const timer = setTimeout(() => this.child.kill('SIGKILL'), 2000);
    await once(this.child, 'close');
    clearTimeout(timer);
  }
}

/** Resident memory in MB, now or at its peak. Linux only. */
export function residentMb(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS') {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024;
}
