import { randomToken } from '../../base/digest.ts';
import { invalidRequest, notSupported, ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { abridge } from '../../base/text.ts';
import { nextPage, type Remainder } from '../process-output.ts';
import type { Call, Outcome } from '../tool.ts';
import { ClientPrograms } from './client-programs.ts';
import { plainText, type HeadAndTail } from './output.ts';
import { narrow } from './reply.ts';
import type { Run } from './run.ts';
import { prepareRun, withHeartbeat, type Request } from './start.ts';

export interface Talk {
  input?: string;
  wait_for?: string;
  wait_ms?: number;
  stop?: boolean;
}

export async function startInBackground(request: Request, call: Call<Remainder>): Promise<string> {
  if (call.runtime.hints.isShortLived)
    throw notSupported('A process ends with its client, and this one ends after one call. Leave out `background`.');
  const { start } = await prepareRun(request, call);
  const programs = ClientPrograms.of(call);
  const { background } = programs;
  return programs.inTurn(async () => {
    const ended = [...background].filter(([, run]) => run.hasEnded);
    if (background.size - ended.length >= limits.backgroundProcesses) {
      throw new ScopeError(
        'limit_exceeded',
        `This client has ${limits.backgroundProcesses} processes running. Stop one with the process tool, which lists them.`,
      );
    }
    for (const [id] of ended.slice(0, -limits.endedProcesses)) background.delete(id);
    const id = randomToken();
    background.set(id, await withHeartbeat(call, start));
    return id;
  });
}

export function listProcesses(
  call: Call<Remainder>,
): { process_id: string; command: string; running: boolean; exit_code?: number }[] {
  return [...ClientPrograms.of(call).background].map(([process_id, run]) => ({
    process_id,
    command: run.title,
    running: !run.hasEnded,
    exit_code: run.exitCode,
  }));
}

/** Sends input, waits, stops, in that order, and gives what the process has said since the last call. */
export async function talkTo(
  id: string,
  talk: Talk,
  call: Call<Remainder>,
): Promise<Omit<Remainder, 'exit_code'> & Outcome & { running: boolean }> {
  const programs = ClientPrograms.of(call);
  const run = programs.background.get(id);
  if (!run)
    throw invalidRequest(
      `This client has no process "${abridge(id, 40)}". Call process with no arguments to list them.`,
    );
  programs.checkRights();
  if (talk.input !== undefined) run.write(talk.input);
  const waitMs = talk.wait_ms ?? (talk.wait_for === undefined ? 0 : limits.processWaitMs);
  if (waitMs > 0) call.stepAside();
  const hasCome = waitMs > 0 && (await withHeartbeat(call, () => waitFor(run, talk.wait_for, waitMs, call)));
  call.signal.throwIfAborted();
  if (talk.stop) {
    run.stop();
    await run.ended;
  }
  if (run.failure) throw run.failure;
  const { stdout, stderr, notes } = await run.take();
  if (talk.wait_for !== undefined && !hasCome && !`${stdout}\n${stderr}`.includes(talk.wait_for))
    notes.push(`The text of wait_for did not come ${run.hasEnded ? 'before it ended' : `in ${waitMs / SECOND} s`}.`);
  const page = nextPage(call, { stdout, stderr, exit_code: 0 }, { narrow, notes, withEnd: true });
  return { ...page, exit_code: run.exitCode, running: !run.hasEnded };
}

/** Whether the text has come in the unread output. With no text, it waits for the end of the process. */
function waitFor(
  run: Run,
  text: string | undefined,
  waitMs: number,
  { signal, ending }: Call<Remainder>,
): Promise<boolean> {
  const unread = [run.stdout.peek(), run.stderr.peek()];
  if (text !== undefined && unread.some((each) => each.includes(text))) return Promise.resolve(true);
  if (run.hasEnded || ending.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const finish = (hasCome: boolean): void => {
      clearTimeout(timer);
      run.off('output', onOutput);
      for (const each of [signal, ending]) each.removeEventListener('abort', giveUp);
      resolve(hasCome);
    };
    const giveUp = (): void => finish(false);
    // The text may be split between chunks, and by colours.
    const onOutput = (added: string, kept: HeadAndTail): void => {
      if (text !== undefined && plainText(kept.last(added.length + 10 * text.length)).includes(text)) finish(true);
    };
    const timer = setTimeout(giveUp, waitMs);
    run.on('output', onOutput);
    for (const each of [signal, ending]) each.addEventListener('abort', giveUp);
    void run.ended.then(giveUp);
  });
}
