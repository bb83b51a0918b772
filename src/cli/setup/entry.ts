// What a host's entry says: how it starts scopefs, and with which scope.
import { homedir } from 'node:os';
import path from 'node:path';
import { unlessFailing } from '../../base/errors.ts';
import { resolveTyped } from '../../base/paths.ts';
import { chooseEnvironment, findOnPath } from '../../system/environment.ts';
import { shellWord } from '../../tools/git/trust.ts';
import { CommandLine, scopeFlags, serveFlags, type Flags } from '../flags.ts';
import type { ServerEntry } from './formats.ts';

const launchFlags: Flags = { ...scopeFlags, ...serveFlags };

/** The flags that take rights away. A DIR counts too: it is a folder to serve, or narrows a permissions file. */
const restrictions = ['permissions', 'client', 'read-only', 'read', 'deny'];

/** As one would type it. Of a flag, only the value may need quotes. */
export function commandText(words: string[]): string {
  return words
    .map((word) => word.replace(/^(--[\w-]+=)?(.*)$/s, (_, flag = '', rest) => flag + shellWord(rest)))
    .join(' ');
}

const programName = (file: string): string => path.win32.basename(file).replace(/\.(cjs|cmd|exe)$/i, '');

/** The arguments that scopefs gets from an entry that starts it by its name, by Node or by npx. */
export function argumentsOf({ command, args }: ServerEntry): string[] | undefined {
  if (programName(command) === 'scopefs') return args;
  const first = args.findIndex((arg, index) => !arg.startsWith('-') && !['-p', '--package'].includes(args[index - 1]!));
  const isScopefs = first !== -1 && (programName(command) === 'npx' || programName(args[first]!) === 'scopefs');
  return isScopefs ? args.slice(first + 1) : undefined;
}

export function parseLaunch(args: string[]): CommandLine {
  return new CommandLine(args, launchFlags);
}

export function dirsOf(line: CommandLine): string[] {
  return [...line.positionals, ...line.all('root')];
}

/** Whether its meaning depends on the host: on the folder that it starts in, or on a variable that it fills in. */
export function dependsOnHost(line: CommandLine): boolean {
  const paths = [...dirsOf(line), ...line.all('permissions')];
  return (
    paths.length === 0 ||
    [...paths, ...line.all('read')].some(
      (typed) => looksLikeVariable(typed) || !(path.isAbsolute(typed) || typed[0] === '~'),
    )
  );
}

export function looksLikeVariable(arg: string): boolean {
  return /\$[{\w]/.test(arg);
}

/** The same DIRs and flags, for a host that has another working directory and another PATH. */
export function portableArguments(line: CommandLine): string[] {
  const absolute = (typed: string): string => typed && resolveTyped(typed, process.cwd(), homedir());
  const portable: Record<string, (typed: string) => string | undefined> = {
    FILE: absolute,
    DIR: absolute,
    PROGRAM: (typed) =>
      path.basename(typed) === typed ? findOnPath(typed, chooseEnvironment(process.env)) : absolute(typed),
  };
  return spellArguments(line, (typed, kind) => portable[kind]?.(typed) ?? typed);
}

/** The DIRs, and then each flag as one word. */
function spellArguments(line: CommandLine, convert = (typed: string, _kind: string): string => typed): string[] {
  const spelled = Object.entries(launchFlags)
    .filter(([name]) => name !== 'root')
    .flatMap(([name, { value }]) =>
      line.all(name).map((typed) => (value ? `--${name}=${convert(typed, value)}` : `--${name}`)),
    );
  return [...dirsOf(line).map((typed) => convert(typed, 'DIR')), ...spelled];
}

const flagName = (word: string): string => /^--([\w-]+)/.exec(word)?.[1] ?? '';

/** An entry's arguments with more flags. One that can stand only once takes the place of the old one. */
export function withFlags(old: CommandLine, added: string[]): string[] {
  const isReplaced = (word: string): boolean =>
    !launchFlags[flagName(word)]?.repeatable && added.some((each) => flagName(each) === flagName(word));
  return [...new Set([...spellArguments(old).filter((word) => !isReplaced(word)), ...added])];
}

/** The DIRs and restrictions of an entry that `args` lack. All of it, if it cannot be understood. */
export function leftOut(old: ServerEntry, args: string[]): string[] {
  const line = launchOfEntry(old);
  if (!line) return [old.command, ...old.args];
  const binds = (word: string): boolean => !word.startsWith('--') || restrictions.includes(flagName(word));
  // Both lists have the same order, and `~/notes` is no other folder than `/home/me/notes`.
  const portable = portableArguments(line);
  return spellArguments(line).filter(
    (word, at) => binds(word) && !args.includes(word) && !args.includes(portable[at]!),
  );
}

export function launchOfEntry(entry: ServerEntry): CommandLine | undefined {
  const args = argumentsOf(entry);
  return args && unlessFailing(() => parseLaunch(args));
}
