import { ScopeError, toScopeError } from '../../../base/errors.ts';
import { SECOND } from '../../../base/limits.ts';
import { parentOf } from '../../../base/relative-paths.ts';
import { abridge } from '../../../base/text.ts';
import { machineName } from '../../../system/installation.ts';
import { platform } from '../../../system/platform.ts';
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

/** The files that may match. */
export interface Nominees {
  has(file: string): boolean;
  /** False if none is directly in this folder. */
  mayBeIn(folder: string): boolean;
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
   * Tells the files that may match, of those below `base` that `paths` name. A folder stands for all the files directly
   * in it, which ripgrep gets through faster than it would their names. It follows a link that has taken a path's place,
   * so this only says which files are worth reading through the guard. With no `threads`, it takes every core.
   */
  async nominate(
    base: string,
    paths: readonly string[],
    { threads = 0, signal }: { threads?: number; signal?: AbortSignal },
  ): Promise<Nominees> {
    const walk = ['--no-ignore', '--hidden', '--max-depth=1', '--path-separator=/', '--null', '--'];
    const [matching, cleared] = [new Set<string>(), new Set<string>()];
    let isComplete = true;
    const list = async (flag: string, into: Set<string>): Promise<void> => {
      for (const line of commandLinesOf(paths.map((path) => `./${path}`))) {
        const { stdout, complete } = await this.#run([flag, `--threads=${threads}`, ...walk, ...line], {
          cwd: base,
          signal,
        });
        for (const file of stdout.split('\0')) into.add(file.slice('./'.length));
        isComplete &&= complete;
      }
    };
    await list('--files-with-matches', matching);
    const folders = new Set(Array.from(matching, parentOf));
    if (isComplete) return { has: (file) => matching.has(file), mayBeIn: (folder) => folders.has(folder) };
    // Some file could not be read. It must not pass for one with no match, nor for a name that is not UTF-8.
    await list('--files-without-match', cleared);
    return { has: (file) => !cleared.has(file) || file.includes('\uFFFD'), mayBeIn: () => true };
  }

  /** The offset of the first match of each matching line. */
  async matchesIn(input: Buffer): Promise<number[]> {
    const args = ['--no-ignore', '--encoding=none', '--column', '--no-line-number', '--byte-offset', '--max-columns=1'];
    const { stdout } = await this.#run([...args, '-'], { input });
    return Array.from(stdout.matchAll(/^(?:(\d+):)?(\d+):/gm), ([, column = 1, line]) => Number(line) + +column - 1);
  }

  /** Where each match starts and ends. */
  async spansIn(input: Buffer): Promise<[start: number, end: number][]> {
    const { stdout } = await this.#run(['--no-ignore', '--encoding=none', '--json', '-'], { input });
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
    { cwd = '/', input, signal }: { cwd?: string; input?: Buffer; signal?: AbortSignal },
  ): Promise<{ stdout: string; complete: boolean }> {
    this.#hasRun = true;
    const stdout: Buffer[] = [];
    let stderr = '';
    const exit = await startProcess({
      program: await ripgrepPath(),
      args: [...commonArgs, ...this.pattern.ripgrepArgs, ...args],
      cwd,
      environment: {},
      input,
      timeoutMs: this.deadline.remainingMs + (input ? graceMs : 0),
      signal: AbortSignal.any([this.deadline.cancelled, this.#ending.signal, ...(signal ? [signal] : [])]),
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

function* commandLinesOf(args: readonly string[]): Generator<string[]> {
  let [start, bytes] = [0, 0];
  for (const [at, arg] of args.entries()) {
    if (bytes > platform.commandLineBytes) {
      yield args.slice(start, at);
      [start, bytes] = [at, 0];
    }
    bytes += Buffer.byteLength(arg) + 9;
  }
  if (start < args.length) yield args.slice(start);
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
