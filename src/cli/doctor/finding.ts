import { invalidRequest } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import type { Environment } from '../../system/environment.ts';
import { startProcess } from '../../system/process.ts';

export interface Finding {
  check: string;
  /** A `problem` makes calls fail. With a `warning`, only some uses are slower or closed. */
  status: 'ok' | 'skipped' | 'warning' | 'problem';
  detail: string;
  cure?: string;
}

/** What one check has found. */
export type Verdict = Omit<Finding, 'check'>;

export const ok = (detail: string): Verdict => ({ status: 'ok', detail });
export const warning = (detail: string, cure: string): Verdict => ({ status: 'warning', detail, cure });
export const problem = (detail: string, cure: string): Verdict => ({ status: 'problem', detail, cure });

/** The first line that a program prints. It is thrown if the program fails. */
export async function firstLineOf(program: string, args: string[], environment: Environment): Promise<string> {
  let output = '';
  const keep = (chunk: Buffer): void => void (output += chunk.toString());
  const command = { program, args, environment, timeoutMs: limits.doctorProbeMs, onStdout: keep, onStderr: keep };
  const { code, signal } = await startProcess(command).exited;
  const line = output.trim().split(/\r?\n/)[0]!;
  if (code !== 0) throw invalidRequest(line || `${program} ended with ${code ?? signal}.`);
  return line;
}
