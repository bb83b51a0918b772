import { ScopeError, toScopeError } from '../../../base/errors.ts';
import { SECOND } from '../../../base/limits.ts';
import { abridge } from '../../../base/text.ts';
import type { Readable } from '../../../guard/checked-path.ts';
import { machineName } from '../../../system/installation.ts';
import { startProcess } from '../../../system/process.ts';
import { OutOfTime, type Deadline } from '../deadline.ts';
import type { Pattern } from './pattern.ts';

/** Which files are binary is decided here and not by ripgrep. */
const commonArgs = ['--no-config', '--no-messages', '--no-mmap', '--text', '--crlf', '--color=never'];

/** Time past the deadline for matching what has been read already. */
const graceMs = 2 * SECOND;

export class InvalidRegex extends ScopeError {
  constructor(readonly fault: string) {
    super('invalid_request', `The regex is invalid: ${fault}. Correct it, or set mode to "literal".`);
  }
}

interface MatchMessage {
  data: { absolute_offset: number; submatches: { start: number; end: number }[] };
}

/** ripgrep, for one pattern. */
export class Ripgrep {
  readonly #ending = new AbortController();
  #hasRun = false;

  constructor(
    private readonly pattern: Pattern,
    private readonly deadline: Deadline,
  ) {}

  /**
   * Those of a folder's files that may match. ripgrep follows a link that has taken a file's place, so this only says
   * which files are worth reading through the guard.
   */
  async nominate(folder: string, files: readonly string[]): Promise<(file: string) => boolean> {
    const argument = (file: string): string => (file === '-' ? './-' : file);
    const list = async (flag: string): Promise<{ listed: Set<string>; complete: boolean }> => {
      const { stdout, complete } = await this.#run(
        [flag, '--no-ignore', '--null', '--', ...files.map(argument)],
        folder,
      );
      return { listed: new Set(stdout.split('\0')), complete };
    };
    const matching = await list('--files-with-matches');
    if (matching.complete) return (file) => matching.listed.has(argument(file));
    // Some file could not be read. It must not pass for one with no match.
    const cleared = await list('--files-without-match');
    return (file) => !cleared.listed.has(argument(file));
  }

  /** Streams the files below a folder that have no match, each ended by a NUL. It skips what it takes to be ignored. */
  async clearBelow({ real: folder }: Readable, threads: number, output: Buffer[]): Promise<void> {
    const walk = ['--hidden', '--glob=!.git', '--no-require-git', '--no-ignore-dot', '--no-ignore-messages'];
    await this.#run([...walk, `--threads=${threads}`, '--files-without-match', '--null'], folder, { stdout: output });
  }

  /** The offset of the first match of each matching line. */
  async matchesIn(input: Buffer): Promise<number[]> {
    const args = ['--no-ignore', '--encoding=none', '--column', '--no-line-number', '--byte-offset', '--max-columns=1'];
    const { stdout } = await this.#run([...args, '-'], '/', { input });
    return Array.from(stdout.matchAll(/^(?:(\d+):)?(\d+):/gm), ([, column = 1, line]) => Number(line) + +column - 1);
  }

  /** Where each match starts and ends. */
  async spansIn(input: Buffer): Promise<[start: number, end: number][]> {
    const { stdout } = await this.#run(['--no-ignore', '--encoding=none', '--json', '-'], '/', { input });
    return stdout.split('\n').flatMap((line) => {
      if (!line.startsWith('{"type":"match"')) return [];
      const { absolute_offset: offset, submatches } = (JSON.parse(line) as MatchMessage).data;
      return submatches.map(({ start, end }): [number, number] => [offset + start, offset + end]);
    });
  }

  /** Throws for an invalid pattern, also where no file needed ripgrep. */
  async validate(): Promise<void> {
    if (!this.#hasRun && !this.pattern.plain && !this.pattern.asciiLine) await this.matchesIn(Buffer.alloc(0));
  }

  /** Ends the scans whose answers are no longer needed. */
  close(): void {
    if (this.#hasRun) this.#ending.abort();
  }

  async #run(
    args: string[],
    cwd: string,
    { input, stdout = [] }: { input?: Buffer; stdout?: Buffer[] } = {},
  ): Promise<{ stdout: string; complete: boolean }> {
    this.#hasRun = true;
    let stderr = '';
    const exit = await startProcess({
      program: await ripgrepPath(),
      args: [...commonArgs, ...this.pattern.ripgrepArgs, ...args],
      cwd,
      environment: {},
      input,
      timeoutMs: this.deadline.remainingMs + (input ? graceMs : 0),
      signal: AbortSignal.any([this.deadline.cancelled, this.#ending.signal]),
      onStdout: (chunk) => void stdout.push(chunk),
      onStderr: (chunk) => void (stderr += chunk.toString()),
    }).exited;
    if (exit.stopped === 'timeout') throw new OutOfTime();
    if (exit.code === null) throw toScopeError(new Error(`ripgrep was ended by ${exit.signal}`));
    // With --no-messages, all that it still reports is a bad pattern.
    if (exit.code === 2 && stderr !== '') throw new InvalidRegex(describeFault(stderr));
    return { stdout: Buffer.concat(stdout).toString(), complete: exit.code <= 1 };
  }
}

async function ripgrepPath(): Promise<string> {
  try {
    return (await import('@vscode/ripgrep')).rgPath;
  } catch {
    throw new ScopeError(
      'server_error',
      `This search needs ripgrep, and the package @vscode/ripgrep or @vscode/ripgrep-${machineName} is missing. ` +
        'Ask the user to install scopefs again on this machine, without --omit=optional, and to restart the server.',
    );
  }
}

/** ripgrep shows the pattern inside `(?:…)`, with carets below the fault, and then advises flags that callers lack. */
function describeFault(stderr: string): string {
  const [, shown, indent, cause] = /^ {4}\(\?:(.*)\)\n {4}( *)\^.*\nerror: (.*)/m.exec(stderr) ?? [];
  if (stderr.includes('is not allowed in a regex')) return 'a line break matches only with `multiline`';
  if (shown === undefined) return stderr.replace(/^rg: /, '').split('\n')[0]!;
  const column = indent!.length - '(?:'.length;
  // An unclosed group takes the wrapper's `)`, so the caret stands at the wrapper's `(`.
  const at = column < 0 ? unclosedGroupIn(shown) : column;
  const rest = Array.from(shown).slice(at).join('');
  return at < 0 || rest === '' ? `${cause}, at its end` : `${cause}, at character ${at + 1}, "${abridge(rest, 30)}"`;
}

function unclosedGroupIn(pattern: string): number {
  const open: number[] = [];
  for (const { 0: token, index } of pattern.matchAll(/\\.|\[(?:\\.|[^\]])*\]|[()]/g)) {
    if (token === '(') open.push(Array.from(pattern.slice(0, index)).length);
    else if (token === ')') open.pop();
  }
  return open.at(-1) ?? -1;
}
