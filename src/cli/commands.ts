import { commandNames, type CommandName } from './command-names.ts';
import { hostFlags, scopeFlags, serveFlags, type CommandLine, type Flags } from './flags.ts';
import { print } from './print.ts';

export interface Command {
  usage: string;
  help: string;
  /** Whether it takes the scope flags. */
  scoped: boolean;
  flags: Flags;
  /** Each command is loaded only when it runs. It gives the exit status. */
  load(): Promise<{ run(line: CommandLine): Promise<number> }>;
}

const yes = { help: 'agree to any confirmation' };

const json = { help: 'print JSON' };

export const serve: Command = {
  usage: '[DIR...]',
  help: 'serve DIRs, or the working directory, over stdio',
  scoped: true,
  flags: serveFlags,
  load: () => import('./serve.ts'),
};

export const commands: Readonly<Record<CommandName, Command>> = {
  ui: {
    usage: 'ui',
    help: 'open the console: activity, questions, access and status',
    scoped: true,
    flags: { 'no-open': { help: 'only print its URL' } },
    load: () => import('./ui.ts'),
  },
  call: {
    usage: 'call TOOL [JSON]',
    help: 'make one call; JSON may be - for stdin',
    scoped: true,
    flags: { json: { help: 'print the structured result' }, yes },
    load: () => import('./call.ts'),
  },
  check: {
    usage: 'check PATH...',
    help: 'show what the client may do there, and which rule decides',
    scoped: true,
    flags: {},
    load: () => import('./check.ts'),
  },
  history: {
    usage: 'history [ID]',
    help: 'show the latest changes and calls; with an ID, its diff',
    scoped: false,
    flags: {
      diff: { help: 'show every diff' },
      client: { value: 'ID', help: 'only this client' },
      since: { value: 'TIME', help: 'only since a time such as 15m or 14:30' },
      path: { value: 'PATH', help: 'only what touched this file or folder' },
      limit: { value: 'N', help: 'how many to show (default 20)' },
      json,
    },
    load: () => import('./history.ts'),
  },
  undo: {
    usage: 'undo [ID]',
    help: 'take back a change; with no ID, list those that can be',
    scoped: false,
    flags: {
      since: {
        value: 'ID|TIME',
        help: "that change and its client's later ones, or all since a time such as 15m or 14:30",
      },
      client: { value: 'ID', help: 'only the changes of this client' },
      'dry-run': { help: 'only say what would be restored' },
      save: { help: 'only copy the old files to a new folder, even if they have changed since' },
      yes,
    },
    load: () => import('./undo.ts'),
  },
  purge: {
    usage: 'purge [ID]',
    help: 'forget one change, or the whole journal and the caches',
    scoped: false,
    flags: { yes },
    load: () => import('./purge.ts'),
  },
  approve: {
    usage: 'approve [ID]',
    help: 'agree to a question that the host could not ask; with no ID, list them',
    scoped: false,
    flags: { deny: { help: 'refuse it instead' } },
    load: () => import('./approve.ts'),
  },
  trust: {
    usage: 'trust REPO',
    help: "let that repository's present hooks run",
    scoped: true,
    flags: {
      list: { help: 'show what is trusted, and for whom' },
      revoke: { value: 'REPO', help: 'take the trust back' },
    },
    load: () => import('./trust.ts'),
  },
  setup: {
    usage: 'setup HOST [DIR...]',
    help: 'configure claude-code, claude-desktop, cursor, vscode, codex or gemini',
    scoped: true,
    flags: {
      ...hostFlags,
      write: { help: "change the host's file, instead of printing the entry" },
      yes: { help: 'agree to drop a folder or a restriction that the entry has now' },
    },
    load: () => import('./setup/command.ts'),
  },
  init: {
    usage: 'init [DIR...]',
    help: 'write a permissions file with comments, to start from',
    scoped: false,
    flags: { permissions: { value: 'FILE', help: 'where to write it (default scopefs.json)' } },
    load: () => import('./init.ts'),
  },
  doctor: {
    usage: 'doctor',
    help: 'check this machine and the hosts, and name each cure',
    scoped: false,
    flags: { json },
    load: () => import('./doctor/command.ts'),
  },
  key: {
    usage: 'key CLIENT',
    help: 'mint an API key for HTTP, and print the entry to store',
    scoped: false,
    flags: { json },
    load: () => import('./key.ts'),
  },
  daemon: {
    usage: 'daemon start|stop|status',
    help: 'manage the process that hosts share',
    scoped: false,
    flags: {
      http: { value: 'PORT', help: 'also serve HTTP on 127.0.0.1; 0 takes any free port' },
      permissions: { value: 'FILE', help: 'the clients that HTTP serves' },
      json,
    },
    load: () => import('./daemon.ts'),
  },
  help: {
    usage: 'help',
    help: 'show this help',
    scoped: false,
    flags: {},
    load: async () => ({ run: async () => (print(helpText()), 0) }),
  },
};

export function flagsOf(command: Command): Flags {
  return {
    ...(command.scoped && scopeFlags),
    ...command.flags,
    help: { help: 'show this help' },
    version: { help: 'show the version' },
  };
}

function row(left: string, right: string): string {
  return `${left.padEnd(35)} ${right}`;
}

function flagRows(flags: Flags): string[] {
  return Object.entries(flags).map(([name, { value, help }]) => row(`    --${name} ${value ?? ''}`, help));
}

export function helpText(): string {
  const scoped = commandNames.filter((name) => commands[name].scoped);
  return [
    'A filesystem and git MCP server with read, write and execute scopes per client.',
    '',
    ...[serve, ...Object.values(commands)].flatMap(({ usage, help, flags }) => [
      row(`scopefs ${usage}`, help),
      ...flagRows(flags),
    ]),
    '',
    `Scope flags, for serving and for ${scoped.join(', ')}:`,
    ...flagRows(scopeFlags),
  ].join('\n');
}
