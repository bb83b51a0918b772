import { isUtf8 } from 'node:buffer';
import { homedir } from 'node:os';
import path from 'node:path';
import { ScopeError, toScopeError, unlessMissing } from '../../base/errors.ts';
import { resolveTyped } from '../../base/paths.ts';
import { didYouMean } from '../../base/text.ts';
import { loadAccess } from '../../engine/access.ts';
import type { Launch } from '../../policy/launch.ts';
import { findOnPath } from '../../system/environment.ts';
import { readBytes, replaceFile } from '../../system/files.ts';
import { builtFile } from '../../system/installation.ts';
import { realPath } from '../../system/real-path.ts';
import { chosenStateFolder } from '../../system/state-folder.ts';
import { hostFlags, scopeFlags, usageError, type CommandLine, type Flags } from '../flags.ts';
import { print, warn } from '../print.ts';
import { UneditableConfig, type ServerEntry } from './formats.ts';
import { hosts, type Host } from './hosts.ts';

export async function run(line: CommandLine): Promise<number> {
  const [name = '', ...dirs] = line.positionals;
  const host = hosts.get(name);
  if (!host) throw usageError(`setup takes one of ${[...hosts.keys()].join(', ')}.${didYouMean(name, hosts.keys())}`);
  const launch = line.launch(dirs);
  // A launch that would fail inside the host, where the error is hard to find, fails here.
  (await loadAccess(launch, chosenStateFolder())).warnings.forEach(warn);
  const entry = { command: process.execPath, args: [builtFile('scopefs.cjs'), ...portableArguments(line, launch)] };
  const expanded = entry.args.find((arg) => /\$[{\w]/.test(arg));
  if (expanded)
    throw usageError(
      `A host may take the $ in ${expanded} for a variable. Use a permissions file, or a link with another name.`,
    );

  const file = host.file();
  if (line.has('write')) {
    install(host, file, entry);
    print(`scopefs is in ${file}. Restart ${host.title}.`);
  } else {
    warn(`Add this to ${file}, or run again with --write.`);
    print(host.format('', entry));
  }
  return 0;
}

/** The same launch, for a host that has another working directory and another PATH. */
function portableArguments(line: CommandLine, { roots: dirs, permissions, cwd, environment }: Launch): string[] {
  const absolute = (typed: string): string => resolveTyped(typed, cwd, homedir());
  const portable: Record<string, (typed: string) => string> = {
    FILE: absolute,
    DIR: absolute,
    PROGRAM: (typed) => (path.basename(typed) === typed ? findOnPath(typed, environment)! : absolute(typed)),
  };
  const flags: Flags = { ...scopeFlags, ...hostFlags };
  const given = Object.entries(flags).filter(([name]) => name !== 'root');
  return [
    ...(dirs.length === 0 && permissions === undefined ? [cwd] : dirs.map(absolute)),
    ...given.flatMap(([name, { value }]) =>
      line.all(name).map((typed) => (value ? `--${name}=${portable[value]?.(typed) ?? typed}` : `--${name}`)),
    ),
  ];
}

/** Replaces the file whole or not at all. A link stays a link, and the mode stays. */
function install(host: Host, named: string, entry: ServerEntry): void {
  const file = realPath(named);
  try {
    const bytes = unlessMissing(() => readBytes(file)) ?? Buffer.alloc(0);
    if (!isUtf8(bytes)) throw new UneditableConfig('it is not UTF-8');
    const [, bom, text] = /^(\uFEFF?)(.*)$/s.exec(bytes.toString())!;
    replaceFile(file, bom + host.format(text!, entry));
  } catch (error) {
    if (!(error instanceof UneditableConfig)) throw toScopeError(error, named);
    throw new ScopeError(
      'conflict',
      `${named} was left as it is, since ${error.message}. Run without --write, and add the entry yourself.`,
    );
  }
}
