import path from 'node:path';
import { invalidRequest, ScopeError } from '../../base/errors.ts';
import { limits } from '../../base/limits.ts';
import { abridge } from '../../base/text.ts';
import { GrantedCommand, pipesOf } from '../../guard/programs.ts';
import { configuredHooks } from '../../repo/hook-folders.ts';
import type { Streams } from '../../system/process.ts';
import type { Call } from '../tool.ts';
import { followCheckouts } from './checkouts.ts';
import { ClientPrograms, hostOf } from './client-programs.ts';
import { hintsFor } from './hints.ts';
import { hasOthersProgram } from './overlaps.ts';
import { followOwnChanges } from './own-changes.ts';
import { Run } from './run.ts';

export interface Request {
  command: string;
  args?: string[];
  cwd?: string;
  env?: string[];
  stdin?: string;
  background?: boolean;
  timeout_ms?: number;
}

/** With no terminal, most programs are plain already. */
const plainOutput = { NO_COLOR: '1', TERM: 'dumb', PYTHONUNBUFFERED: '1' };

/** With no sandbox, these would turn the grant of one program into leave to run any. */
const loadsCode =
  /^(LD_|DYLD_|GIT_|NPM_CONFIG_|PYTHON|PERL|RUBY)|(PATH|PATHEXT|HOME|_OPTIONS|_?OPTS?|^ENV|BASH_ENV|SHELL|COMSPEC|PAGER|EDITOR)$/i;

/** Long enough for the reply to leave first. */
const refillDelayMs = 50;

/** Checks a request and asks what must be asked. Gives the way to start it. */
export async function prepareRun(
  request: Request,
  call: Call<unknown>,
  host = hostOf(call),
): Promise<{ title: string; isConfined: boolean; start(uncopied?: readonly string[]): Promise<Run> }> {
  const { guard, client } = call;
  const { args = [], env = [], stdin, background = false } = request;
  const granted = new GrantedCommand(guard, request.command, request.cwd);
  if ([...args, ...env].some((text) => text.includes('\0')))
    throw invalidRequest('No argument or variable may hold a NUL. Correct the call.');
  const variables = Object.fromEntries(env.map(splitVariable));
  const title = abridge([path.basename(granted.program), ...args].join(' ').replace(/\s+/g, ' '), 80);
  const grants = client.access.programs;
  if (client.guard.policy !== guard.policy)
    throw new ScopeError('conflict', "This client's rights have just changed, so nothing ran. Call again.");
  const programs = ClientPrograms.of(call);
  const pipes = await pipesOf(call.runtime);
  void pipes.prepare();
  const sandbox = guard.policy.has('unconfined') ? undefined : await programs.confinementFor(call);

  const question = (): string =>
    `Run ${JSON.stringify([...env, granted.program, ...args])} in ${granted.cwd}${stdin === undefined ? '' : ` with the input ${JSON.stringify(stdin)}`}${background ? ', in the background, where it takes any further input' : ''}? It would have no sandbox, and all of your rights.`;
  if (sandbox && 'missing' in sandbox) {
    const grant = guard.policy.parts.fromFile ? '"unconfined" under "allow"' : '--allow unconfined';
    call.confirm(
      `${question()} There is no sandbox here: ${sandbox.missing}`,
      `To run programs without one, the user can add ${grant}.`,
    );
  } else if (!sandbox && Object.keys(variables).some((name) => loadsCode.test(name))) {
    call.confirm(
      question(),
      'One of the variables can make a program load other code. Leave it out, or ask the user to set it with --env NAME.',
    );
  }

  async function start(streams: Streams | undefined, uncopied: readonly string[]): Promise<Run> {
    call.signal.throwIfAborted();
    const run = new Run(title, grants, background ? limits.backgroundOutputBytes : limits.processOutputBytes);
    const command = {
      ...run.wiring,
      streams,
      args,
      environment: { ...plainOutput, ...grants.variables, ...variables },
      input: stdin,
      keepsInput: background,
      umask: call.umask,
      timeoutMs: request.timeout_ms ?? (background ? undefined : limits.processMs),
    };
    if (!sandbox || 'missing' in sandbox) {
      const environment = { ...call.environment, ...command.environment };
      run.follow(granted.startUnconfined({ ...command, environment }));
    } else {
      const { confinement, gitView } = sandbox;
      const { program, cwd } = granted;
      const ownChanges = followOwnChanges(call.rootOf(cwd), call.journal, !background, (real) => {
        // It could put hooks or settings into a git directory that no mount covers.
        if (!guard.policy.allows('write', path.basename(real) === '.git' ? path.dirname(real) : real, 'directory'))
          return undefined;
        run.stop('git is making a repository where it could write');
        return run.ended;
      });
      run.hints = (output) => hintsFor(output, { guard: guard.silent, surroundings: confinement.surroundings, cwd });
      try {
        run.follow(
          await confinement.start({
            command: { ...command, program, cwd },
            isBackground: background,
            uncopied,
            hooksAround: (folders) => configuredHooks(folders, { ...host, signal: undefined }),
            checkoutsIn: (folders) => followCheckouts(folders, ownChanges.hasUsedGit, { ...host, signal: undefined }),
            // What a later commit or fetch will bring into it cannot be judged.
            gitToShow: async (hidden) => (background ? undefined : gitView.shownAt(cwd, hidden, host)),
            isOwnChange: ownChanges.has,
            hasOthersProgram: (sinceMs) => hasOthersProgram(call.journal, sinceMs),
            stop: (reason) => run.stop(reason),
          }),
        );
      } finally {
        void run.ended.then(ownChanges.close);
      }
    }
    programs.add(run);
    void run.ended.then(() => setTimeout(() => void pipes.prepare(), refillDelayMs).unref());
    return run;
  }
  return {
    title,
    isConfined: sandbox !== undefined && !('missing' in sandbox),
    start: (uncopied = []) => pipes.use((streams) => start(streams, uncopied)),
  };
}

function splitVariable(pair: string): [name: string, value: string] {
  const at = pair.indexOf('=');
  if (at < 1)
    throw invalidRequest(`Each item of \`env\` is NAME=value, and "${abridge(pair, 80)}" is not. Correct it.`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

/** Sends progress while some work goes on, so that a host keeps waiting even for a silent program. */
export async function withHeartbeat<Result>(call: Call<unknown>, work: () => Promise<Result>): Promise<Result> {
  const started = Date.now();
  const beat = setInterval(
    () => call.progress(`running for ${Math.round((Date.now() - started) / 1000)} s`),
    limits.heartbeatMs,
  );
  try {
    return await work();
  } finally {
    clearInterval(beat);
  }
}
