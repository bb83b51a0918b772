// Windows runs a `.cmd` or `.bat`, such as `npm`, only through cmd.exe, which would take its arguments for syntax.
import path from 'node:path';
import { invalidRequest, notSupported, ScopeError } from '../base/errors.ts';
import { systemProgram, type Environment } from './environment.ts';
import { platform } from './platform.ts';

interface Command {
  program: string;
  args: readonly string[];
  cwd?: string;
  environment: Environment;
}

/** cmd.exe takes 8,191 characters, and a script puts words of its own before the arguments. */
const longestLine = 7500;

export function isBatchFile(program: string): boolean {
  return platform.isWindows && /\.(cmd|bat)$/i.test(program);
}

/**
 * Between quotes cmd.exe acts only on a quote and on `%`. A doubled quote leaves it between quotes, and is one quote to
 * the program behind the script, for which the backslashes before a quote are doubled too.
 */
function quoted(word: string): string {
  return /^[\w+\-./:@\\]+$/.test(word) ? word : `"${word.replace(/\\+(?="|$)/g, '$&$&').replaceAll('"', '""')}"`;
}

/** The command that runs a batch file. Its `args` are to be passed verbatim. */
export function throughCmd({ program, args, cwd, environment }: Command): Command {
  const name = path.basename(program);
  if (args.some((arg) => /[\r\n]/.test(arg)))
    throw invalidRequest(`${name} is a batch file, whose arguments cannot hold a line break. Use \`stdin\` or a file.`);
  // It would run in the Windows folder instead.
  if (cwd?.startsWith('\\\\'))
    throw notSupported(`${name} is a batch file, which cannot run on a share. Ask the user to map it to a drive.`);
  const line = [`"${program}"`, ...args.map(quoted)].join(' ');
  if (line.length > longestLine)
    throw new ScopeError('limit_exceeded', 'The command line is longer than a batch file allows. Narrow the call.');
  return {
    program: systemProgram('cmd.exe'),
    // The value of a variable is not expanded again, so each `%` in it stays text.
    args: ['/d', '/e:on', '/v:off', '/s', '/c', '"%SCOPEFS_COMMAND%"'],
    cwd,
    // Without the second, a script that calls `node` would find a `node.cmd` that the client has put in `cwd`.
    environment: { ...environment, SCOPEFS_COMMAND: line, NODEFAULTCURRENTDIRECTORYINEXEPATH: '1' },
  };
}
