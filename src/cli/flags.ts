import { parseArgs, type ParseArgsConfig } from 'node:util';
import { invalidRequest, type ScopeError } from '../base/errors.ts';
import { DAY, limits, MINUTE, SECOND } from '../base/limits.ts';
import { didYouMean } from '../base/text.ts';
import { launchOf } from '../engine/launch.ts';
import type { Launch } from '../policy/launch.ts';
import { capabilities, type Capability } from '../policy/rule.ts';

export interface Flag {
  /** What the help calls its value. A flag without one is a switch. */
  value?: string;
  repeatable?: boolean;
  help: string;
}

export type Flags = Readonly<Record<string, Flag>>;

/** The flags that say who the client is and what it may do. */
export const scopeFlags = {
  permissions: { value: 'FILE', help: 'per-client scopes' },
  client: { value: 'ID', help: 'which client of that file this is' },
  root: { value: 'DIR', repeatable: true, help: 'the same as a DIR, for the commands that take none' },
  'read-only': { help: 'drop write and execute; the git tool stays' },
  read: { value: 'DIR', repeatable: true, help: 'one more root, read-only' },
  deny: { value: 'GLOB', repeatable: true, help: 'close the paths that match' },
  unprotect: { value: 'GLOB', repeatable: true, help: 'lift built-in protection from the paths that match' },
  exec: { value: 'PROGRAM', repeatable: true, help: 'let a program run, in a sandbox made from the scope' },
  'exec-read': { value: 'DIR', repeatable: true, help: 'one more folder that programs may read' },
  env: { value: 'NAME', repeatable: true, help: 'pass one more variable to programs' },
  allow: { value: 'CAPABILITY', repeatable: true, help: capabilities.join(', ') },
  'max-reply-bytes': { value: 'N', help: `most text in one reply (default ${limits.replyBytes})` },
  'ask-in-browser': { help: 'when the host cannot ask a question, open it in the console' },
  poll: { help: 'find changes by polling, for network and container mounts' },
} as const satisfies Flags;

/** The flags that a host's entry may have beside those. */
export const hostFlags = {
  structured: { help: 'add outputSchema and structuredContent' },
  daemon: { help: 'attach to the shared daemon, starting it if needed' },
};

/** All that a server takes beside the scope flags. */
export const serveFlags = {
  ...hostFlags,
  'open-console': { help: 'also open the console in the browser, until the server ends' },
  'fail-fast': { help: 'after a failed call or child, refuse the rest and exit 1' },
};

/** A command line, checked against the flags of its command. */
export class CommandLine {
  readonly positionals: string[] = [];
  readonly #values = new Map<string, string[]>();

  constructor(args: string[], flags: Flags) {
    const options: ParseArgsConfig['options'] = Object.fromEntries(
      Object.entries(flags).map(([name, { value }]) => [name, { type: value ? 'string' : 'boolean' }]),
    );
    // Not strict, so that the errors can say more than Node's.
    for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
      if (token.kind === 'positional') this.positionals.push(token.value);
      if (token.kind !== 'option') continue;
      const flag = Object.hasOwn(flags, token.name) ? flags[token.name] : undefined;
      if (!flag)
        throw usageError(
          `Unknown flag ${token.rawName}.${didYouMean(
            token.rawName,
            Object.keys(flags).map((name) => `--${name}`),
          )}`,
        );
      if (flag.value && (!token.value || (!token.inlineValue && token.value.startsWith('--'))))
        throw usageError(`${token.rawName} needs a value: ${flag.value}.`);
      if (!flag.value && token.value !== undefined) throw usageError(`${token.rawName} takes no value.`);
      if (flag.value && !flag.repeatable && this.has(token.name)) throw usageError(`${token.rawName} is given twice.`);
      this.#values.set(token.name, [...this.all(token.name), token.value ?? '']);
    }
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  value(name: string): string | undefined {
    return this.all(name)[0];
  }

  all(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  integer(name: string, least: number): number | undefined {
    const text = this.value(name);
    if (text !== undefined && !(/^\d+$/.test(text) && Number(text) >= least))
      throw usageError(`--${name} takes a whole number, ${least} or more.`);
    return text === undefined ? undefined : Number(text);
  }

  /** In milliseconds, from a span such as `15m`, a time of today, or an ISO date. With no zone, it is local. */
  time(name: string): number | undefined {
    const text = this.value(name);
    if (text === undefined) return undefined;
    const [, count, unit] = /^(\d+)([smhd])$/.exec(text) ?? [];
    if (count) return Date.now() - Number(count) * { s: SECOND, m: MINUTE, h: 60 * MINUTE, d: DAY }[unit!]!;
    const [, hours, minutes, seconds = 0] = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text) ?? [];
    if (hours) return new Date().setHours(Number(hours), Number(minutes), Number(seconds), 0);
    // A date alone would be read as UTC.
    const [, date, clock = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text) ?? [];
    const time = Date.parse(`${date}T${clock}`);
    if (date && !Number.isNaN(time)) return time;
    throw usageError(`--${name} takes a time such as 15m, 2h, 1d, 14:30 or 2027-01-31T14:30.`);
  }

  /** The launch that the scope flags describe. */
  launch(dirs: string[] = []): Launch {
    const launch = launchOf({
      roots: [...dirs, ...this.all('root')],
      permissions: this.value('permissions'),
      client: this.value('client'),
      readOnly: this.has('read-only'),
      read: this.all('read'),
      deny: this.all('deny'),
      unprotect: this.all('unprotect'),
      exec: this.all('exec'),
      execRead: this.all('exec-read'),
      env: this.all('env'),
      allow: this.all('allow') as Capability[],
      poll: this.has('poll'),
      askInBrowser: this.has('ask-in-browser'),
      maxReplyBytes: this.integer('max-reply-bytes', limits.smallestReplyBytes),
    });
    return { ...launch, structured: this.has('structured'), failFast: this.has('fail-fast') };
  }
}

export function usageError(message: string): ScopeError {
  return invalidRequest(`${message} See scopefs --help.`);
}
