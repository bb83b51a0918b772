import { constants } from 'node:os';
import path from 'node:path';
import { ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { childOf } from '../../base/paths.ts';
import { abridge, formatBytes } from '../../base/text.ts';
import type { Launch } from '../../engine/launch.ts';
import type { Guard } from '../../guard/guard.ts';
import { runProcess } from '../../system/process.ts';
import { lstatOrNone, realPath } from '../../system/real-path.ts';
import { grantedPrograms } from './granted-programs.ts';

export interface ProgramRequest {
  command: string;
  args: readonly string[];
  cwd?: string;
  timeoutMs: number;
  signal: AbortSignal;
  onOutput(chunk: Buffer): void;
}

/** Keeps the start and the end of a stream: a build says what it is doing first, and how it failed last. */
class HeadAndTail {
  readonly #half = limits.processOutputBytes / 2;
  readonly #head: Buffer[] = [];
  readonly #tail: Buffer[] = [];
  #headBytes = 0;
  #tailBytes = 0;
  #dropped = 0;

  add(chunk: Buffer): void {
    if (this.#headBytes < this.#half) {
      this.#head.push(chunk);
      this.#headBytes += chunk.length;
      return;
    }
    this.#tail.push(chunk);
    this.#tailBytes += chunk.length;
    while (this.#tailBytes > this.#half) {
      const { length } = this.#tail.shift()!;
      this.#tailBytes -= length;
      this.#dropped += length;
    }
  }

  text(): string {
    const gap = this.#dropped > 0 ? [Buffer.from(`\n[${formatBytes(this.#dropped)} of output were not kept]\n`)] : [];
    return Buffer.concat([...this.#head, ...gap, ...this.#tail]).toString();
  }
}

/** A grant is found by its name, or by a path from `cwd` or from the first root. */
function findGranted(guard: Guard, command: string, cwd: string): string {
  const granted = grantedPrograms(guard.policy);
  const spelled = [path.resolve(cwd, command), guard.absolute(command)];
  const paths = spelled.flatMap((each) => [each, childOf(realPath(path.dirname(each)), path.basename(each))]);
  const byName = granted.filter(
    (each) => path.basename(each).replace(/\.exe$/i, '') === command.replace(/\.exe$/i, ''),
  );
  const program = byName.length === 1 ? byName[0] : granted.find((each) => paths.includes(each));
  const refusal = program === undefined ? undefined : guard.policy.refusal('read', program);
  if (program !== undefined && refusal?.kind === 'deny') throw guard.deny('execute', program, refusal);
  if (program !== undefined) return program;
  const fix = guard.policy.parts.fromFile ? 'name its exact path in this client\'s "execute"' : 'add --exec PROGRAM';
  throw new ScopeError(
    'permission_denied',
    `"${abridge(command, 200)}" is not a granted program (granted: ${granted.map((each) => guard.show(each)).join(', ') || 'none'}). ` +
      `There is no shell: put arguments in \`args\`. The user can ${fix}.`,
  );
}

export async function runProgram(
  { environment, umask }: Launch,
  guard: Guard,
  request: ProgramRequest,
): Promise<{ stdout: string; stderr: string; code: number; notes: string[] }> {
  const folder = guard.listable(request.cwd ?? '.');
  const program = findGranted(guard, request.command, folder.real);
  if (guard.policy.visibilityOf(folder.real) !== 'open') guard.readable(folder.path);
  if (!lstatOrNone(folder.real)) throw guard.notFound(folder);
  if (!lstatOrNone(folder.real)?.isDirectory() || request.args.some((arg) => arg.includes('\0')))
    throw new ScopeError(
      'invalid_request',
      '`cwd` must be a folder, and no argument may hold a NUL. Correct the call.',
    );

  const [stdout, stderr] = [new HeadAndTail(), new HeadAndTail()];
  const into =
    (kept: HeadAndTail) =>
    (chunk: Buffer): void => {
      kept.add(chunk);
      request.onOutput(chunk);
    };
  const exit = await runProcess({
    ...request,
    program,
    cwd: folder.real,
    environment,
    umask,
    onStdout: into(stdout),
    onStderr: into(stderr),
  });
  if (exit.stopped === 'timeout') {
    const last = `${stdout.text().slice(-1000)}${stderr.text().slice(-1000)}`.trim();
    throw new ScopeError(
      'timeout',
      `${path.basename(program)} was ended after ${request.timeoutMs / SECOND} s. Pass a larger timeout_ms.${last && ` Its last output:\n${last}`}`,
    );
  }
  const code = exit.code ?? 128 + constants.signals[exit.signal!];
  return {
    stdout: stdout.text(),
    stderr: stderr.text(),
    code,
    notes: exit.signal ? [`It was ended by ${exit.signal}.`] : [],
  };
}
