import { ScopeError } from '../../base/errors.ts';
import { limits, SECOND } from '../../base/limits.ts';
import { nextPage, progressOf, type Remainder } from '../process-output.ts';
import type { Call, Outcome } from '../tool.ts';
import { ClientPrograms, hostOf } from './client-programs.ts';
import { plainText } from './output.ts';
import { describeChanges, narrow } from './reply.ts';
import type { Run } from './run.ts';
import { prepareRun, withHeartbeat, type Request } from './start.ts';
import { undoably, type Changed } from './undoable.ts';

const quoteEveryMs = 500;
const startAttempts = 10;

/** Runs a program to its end, inside a checkpoint. */
export async function runInForeground(
  request: Request,
  call: Call<Remainder>,
): Promise<Remainder & Outcome & Partial<Changed>> {
  const host = hostOf(call);
  const { title, isConfined, start } = await prepareRun(request, call, host);
  const programs = ClientPrograms.of(call);
  const toItsEnd = async (
    uncopied: readonly string[],
    attempt = 1,
  ): Promise<{ run: Run; output: Awaited<ReturnType<Run['take']>> }> => {
    // A file that was to be mounted may be replaced at that moment, as git does with its index. Nothing has run then.
    const mayRetry = (error: unknown): boolean =>
      error instanceof ScopeError && error.code === 'conflict' && attempt < startAttempts;
    const run = await start(uncopied).catch((error: unknown) => {
      if (!mayRetry(error)) throw error;
    });
    if (!run) return toItsEnd(uncopied, attempt + 1);
    const progress = progressOf(call, { quote: true });
    const cancel = (): void => run.stop();
    let [quoted, quotedMs] = [Promise.resolve(), 0];
    run.on('output', (text) => {
      if (Date.now() - quotedMs < quoteEveryMs) return;
      quotedMs = Infinity;
      quoted = run.isClean().then((isClean) => {
        if (isClean) progress(Buffer.from(plainText(text.slice(-400))));
        quotedMs = Date.now();
      });
    });
    if (call.signal.aborted) cancel();
    call.signal.addEventListener('abort', cancel);
    await run.ended;
    call.signal.removeEventListener('abort', cancel);
    await quoted;
    if (mayRetry(run.failure)) return toItsEnd(uncopied, attempt + 1);
    return { run, output: await run.take() };
  };
  const {
    result: { run, output },
    changed,
    undo_id,
    notes: ofUndo,
  } = await withHeartbeat(call, () =>
    programs.inTurn(() =>
      undoably(call, { summary: `run ${title}`, baselines: programs.baselinesFor(call), host, isConfined }, toItsEnd),
    ),
  );
  if (run.failure) throw run.failure;
  if (call.signal.aborted) throw new ScopeError('timeout', 'The call was cancelled.');
  const { stdout, stderr, notes: ofRun } = output;
  const notes = [...ofRun, ...ofUndo];
  const changes = { changed, undo_id };
  const summary = describeChanges(changes, call.guard);
  if (run.hasTimedOut) {
    const last = `${stdout.slice(-1000)}${stderr.slice(-1000)}`.trim();
    const cause = `${title} was ended after ${(request.timeout_ms ?? limits.processMs) / SECOND} s. Pass a larger timeout_ms, or background.`;
    const parts = [cause, summary, ...notes.slice(1), last && `Its last output:\n${last}`];
    throw new ScopeError('timeout', parts.filter(Boolean).join(' '), { undo_id });
  }
  // As a shell would say of SIGTERM.
  const all = { stdout, stderr, exit_code: run.exitCode ?? 143 };
  const budget = call.budget - Buffer.byteLength(summary);
  const listed = call.budget === Infinity ? changed : changed.slice(0, limits.listItems);
  if (listed.length < changed.length)
    notes.push(`${changed.length} paths changed in all. undo with dry_run lists them.`);
  return {
    ...nextPage({ ...call, budget }, all, { narrow, notes, withEnd: true }),
    ...(changed.length > 0 && { changed: listed }),
    ...(undo_id !== undefined && { undo_id }),
  };
}
