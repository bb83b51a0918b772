import { constants } from 'node:os';
import path from 'node:path';
import { ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { formatBytes } from '../../base/text.ts';
import type { Guard } from '../../guard/guard.ts';
import { startGranted } from '../../guard/programs.ts';
import type { ProcessCommand } from '../../system/process.ts';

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

export async function runProgram(
  guard: Guard,
  request: ProcessCommand & { timeoutMs: number; onOutput(chunk: Buffer): void },
): Promise<{ stdout: string; stderr: string; code: number; notes: string[] }> {
  const [stdout, stderr] = [new HeadAndTail(), new HeadAndTail()];
  const into =
    (kept: HeadAndTail) =>
    (chunk: Buffer): void => {
      kept.add(chunk);
      request.onOutput(chunk);
    };
  const exit = await startGranted(guard, { ...request, onStdout: into(stdout), onStderr: into(stderr) }).exited;
  if (exit.stopped === 'timeout') {
    const last = `${stdout.text().slice(-1000)}${stderr.text().slice(-1000)}`.trim();
    throw new ScopeError(
      'timeout',
      `${path.basename(request.program)} was ended after ${request.timeoutMs / SECOND} s. Pass a larger timeout_ms.${last && ` Its last output:\n${last}`}`,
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
