import { Client, type ElicitResult, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import { LRUCache } from 'lru-cache';
import { expect, onTestFinished } from 'vitest';
import { daemonStatus, viaDaemon, withDaemon } from './daemon.ts';
import { executable, type Sandbox } from './sandbox.ts';

export const eras = ['modern', 'legacy'] as const;
export type Era = (typeof eras)[number];

export interface ClientOptions {
  era?: Era;
  /** How the user answers a confirmation. Without it, the host cannot ask. */
  answer?: (question: string) => ElicitResult['action'] | Promise<ElicitResult['action']>;
}

export interface ConnectOptions extends ClientOptions {
  /** The command line. The working directory is the root. */
  args?: string[];
  /** Another working directory. On Windows no process's own can be removed or renamed. */
  cwd?: string;
  /** On by default, so that the client checks every result against the tool's output schema. */
  structured?: boolean;
  env?: Record<string, string>;
  /** Whether to attach to the sandbox's daemon. By default, as the vitest project says. */
  daemon?: boolean;
  /** Whether modes and owners must bind the server, even if the tests run as root. */
  unprivileged?: boolean;
}

const ajv = new AjvJsonSchemaValidator();
const validators = new LRUCache<string, any>({ max: 100, memoMethod: (json) => ajv.getValidator(JSON.parse(json)) });
/** Compiles each schema once, where the SDK would for each connection. */
const jsonSchemaValidator = { getValidator: (schema: object) => validators.memo(JSON.stringify(schema)) };

/** The official client, which checks what it gets against the protocol's schemas. */
export class TestClient {
  /** The confirmations that the user was asked for. */
  readonly questions: string[] = [];
  readonly mcp: Client;
  /** Of the process that serves: with `--daemon`, the daemon's. */
  pid = 0;
  stderr = '';

  constructor({ era = 'modern', answer }: ClientOptions) {
    this.mcp = new Client(
      { name: 'test', version: '0' },
      {
        jsonSchemaValidator,
        capabilities: answer ? { elicitation: { form: {} } } : {},
        ...(era === 'modern' && { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
      },
    );
    if (!answer) return;
    this.mcp.setRequestHandler('elicitation/create', async ({ params }) => {
      this.questions.push(params.message);
      const action = await answer(params.message);
      return action === 'accept' ? { action, content: {} } : { action };
    });
  }

  /** Connects until the end of the test. */
  async open(transport: Transport) {
    onTestFinished(() => this.mcp.close());
    await this.mcp.connect(transport);
    await this.mcp.listTools();
    return this;
  }

  async call(name: string, args: object = {}) {
    const result: any = await this.mcp.callTool({ name, arguments: { ...args } });
    return {
      text: result.content[0].text as string,
      data: result.structuredContent,
      error: result._meta?.['scopefs/error'],
      result,
    };
  }

  /** A call that must succeed. */
  async ok(name: string, args: object = {}) {
    const reply = await this.call(name, args);
    expect(reply.result.isError, reply.text).toBeFalsy();
    return reply;
  }

  /** A call that must fail with this code. Gives its text. */
  async fails(code: string, name: string, args: object = {}) {
    const reply = await this.call(name, args);
    expect(reply.error?.code, reply.text).toBe(code);
    expect(reply.result.isError).toBe(true);
    expect(reply.text.startsWith(`${code}: `)).toBe(true);
    return reply.text;
  }
}

/** A subclass, since the SDK probes the era of its own class with a second process. */
class OneProcessTransport extends StdioClientTransport {}

/** Starts the built server in the sandbox. */
export async function connect(sandbox: Sandbox, options: ConnectOptions = {}) {
  const { args = [], structured = true, env = {} } = options;
  // These set up the server's own process, which an attachment does not have.
  const needsOwnProcess = Object.keys(env).some((name) => /^(SCOPEFS_|NODE_)/.test(name));
  const dropsRights = options.unprivileged && process.getuid?.() === 0;
  const { daemon = viaDaemon && !needsOwnProcess && !dropsRights } = options;
  const [command, ...start] = [
    ...(dropsRights ? ['setpriv', '--bounding-set=-all'] : []),
    process.execPath,
    executable,
  ];
  const transport = new OneProcessTransport({
    command: command!,
    args: [...start, ...args, ...(structured ? ['--structured'] : []), ...(daemon ? withDaemon(sandbox) : [])],
    cwd: options.cwd ?? sandbox.root,
    env: { ...sandbox.env, ...env },
    stderr: 'pipe',
    maxBufferSize: 2 ** 27,
  });
  const client = new TestClient(options);
  transport.stderr!.on('data', (chunk) => (client.stderr += chunk));
  await client.open(transport).catch((cause: unknown) => {
    throw new Error(`The server did not start. ${client.stderr}`, { cause });
  });
  client.pid = daemon ? (await daemonStatus(sandbox))[0]!.pid : transport.pid!;
  return client;
}
