import path from 'node:path';
import { invalidRequest, permissionDenied } from '../base/errors.ts';
import { childOf } from '../base/paths.ts';
import { abridge } from '../base/text.ts';
import type { Runtime } from '../base/runtime.ts';
import type { Policy } from '../policy/policy.ts';
import { isProgram, withoutProgramEnding } from '../system/environment.ts';
import type { Pipes } from '../system/pipes.ts';
import { startProcess, type ProcessCommand, type Started } from '../system/process.ts';
import { realPath } from '../system/real-path.ts';
import type { Guard } from './guard.ts';
import type { Confinement } from './sandbox/confinement.ts';

/** The paths that `execute` names exactly, and that are programs now. */
export function grantedPrograms(policy: Policy): string[] {
  return [...new Set(policy.parts.namedExactly)].filter(isProgram);
}

/** A grant is found by its name, or by a path from `cwd` or from the first root. */
function findGranted(guard: Guard, command: string, cwd: string): string {
  const granted = grantedPrograms(guard.policy);
  const spelled = [path.resolve(cwd, command), guard.absolute(command)];
  const paths = spelled.flatMap((each) => [each, childOf(realPath(path.dirname(each)), path.basename(each))]);
  const byName = granted.filter((each) => withoutProgramEnding(path.basename(each)) === withoutProgramEnding(command));
  const program = byName.length === 1 ? byName[0] : granted.find((each) => paths.includes(each));
  const refusal = program === undefined ? undefined : guard.policy.refusal('read', program);
  if (program !== undefined && refusal?.kind === 'deny') throw guard.deny('execute', program, refusal);
  if (program !== undefined) return program;
  if (guard.policy.parts.readOnly)
    throw permissionDenied('No program runs, since the server has --read-only. The user can drop that flag.');
  const fix = guard.policy.parts.fromFile ? 'name its exact path in this client\'s "execute"' : 'add --exec PROGRAM';
  throw permissionDenied(
    `"${abridge(command, 200)}" is not a granted program (granted: ${granted.map((each) => guard.show(each)).join(', ') || 'none'}). ` +
      `There is no shell: put arguments in \`args\`. The user can ${fix}.`,
  );
}

/** A granted program, and the real folder in which it is to run. */
export class GrantedCommand {
  readonly program: string;
  readonly cwd: string;

  /** Both are named as the caller typed them. */
  constructor(guard: Guard, typed: string, cwd = '.') {
    const folder = guard.listable(cwd);
    this.program = findGranted(guard, typed, folder.real);
    if (guard.policy.visibilityOf(folder.real) !== 'open') guard.readable(folder.path);
    if (!folder.stat()) throw guard.notFound(folder);
    if (!folder.stat()?.isDirectory()) throw invalidRequest('`cwd` must be a folder. Correct the call.');
    this.cwd = folder.real;
  }

  /** With all of the user's rights. */
  startUnconfined(command: Omit<ProcessCommand, 'program' | 'cwd'>): Started {
    return startProcess({ ...command, program: this.program, cwd: this.cwd });
  }
}

/** The streams for programs. They are loaded by the first run. */
export async function pipesOf(runtime: Runtime): Promise<Pipes> {
  return runtime.service((await import('../system/pipes.ts')).createPipes);
}

/** The sandbox is loaded by the first run. */
export async function openConfinement(
  ...args: Parameters<typeof Confinement.open>
): ReturnType<typeof Confinement.open> {
  return (await import('./sandbox/confinement.ts')).Confinement.open(...args);
}
