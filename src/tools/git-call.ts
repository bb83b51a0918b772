import { formatBytes } from '../base/text.ts';
import type { GitRequest } from '../git/run.ts';
import { nextPage, progressOf, type Remainder } from './process-output.ts';
import type { Call, Outcome } from './tool.ts';

const narrow = 'To narrow it, name paths after "--", or pass -n, --stat or --name-only.';

/** What `git` and `execute_git` share: run the command, or go on from a cursor. */
export async function callGit(
  call: Call<Remainder>,
  request: GitRequest & { timeout_ms?: number },
): Promise<Remainder & Outcome & { undo_id?: string }> {
  if (call.position) return nextPage(call, call.position, { narrow });
  const [{ runGit }, { gitCaller }] = await Promise.all([
    import('../git/run.ts'),
    import('../workspace/git-caller.ts'),
  ]);
  const caller = gitCaller(call.workspace, {
    guard: call.guard,
    signal: call.signal,
    confirm: call.confirm,
    // Git's lines may name hidden paths until they are scrubbed.
    onOutput: progressOf(call, { quote: false }),
    uncut: call.budget === Infinity,
    timeoutMs: request.timeout_ms,
  });
  const { stdout, stderr, code, truncated, summary, undoId, notes } = await runGit(caller, request);
  if (truncated) notes.push(`Only the first ${formatBytes(Buffer.byteLength(stdout))} of output were kept.`);
  const all = { stdout, stderr, exit_code: code };
  if (summary === undefined) return { ...nextPage(call, all, { narrow, notes }), ...(undoId && { undo_id: undoId }) };
  return {
    ...nextPage(call, { ...all, stdout: summary }, { narrow, notes }),
    cut: 'the patch is too long, so this is its summary. Name paths after "--" to see theirs, or page through all of it.',
    next_cursor: call.cursorTo(all, stdout.length),
  };
}
