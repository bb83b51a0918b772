import * as z from 'zod';
import { limits } from '../base/limits.ts';
import { cutToBytes, formatBytes, withoutEscapes } from '../base/text.ts';
import type { Call, Outcome } from './tool.ts';

/** The output that a cursor has yet to give. The process is never run again. */
export interface Remainder {
  stdout: string;
  stderr: string;
  exit_code: number;
}

export const wordsArgument = z.array(z.string(), {
  error: 'expected an array with one word to an item, as in ["status","-s"]',
});
export const cwdArgument = z.string().optional().describe('Folder to run in (default: first root)');
export const timeoutArgument = z.int().min(1).max(limits.longestProcessMs).optional().describe('Default 5 minutes');

export function processOutput(): z.ZodObject<{ stdout: z.ZodString; stderr: z.ZodString; exit_code: z.ZodInt }> {
  return z.object({ stdout: z.string(), stderr: z.string(), exit_code: z.int() });
}

/** Room for the labels that `renderProcess` adds. */
const labelBytes = 80;
const progressEveryMs = 500;

/** The start of a text that fits, ending with a whole line where there is one. */
function pageOf(text: string, bytes: number): string {
  const page = cutToBytes(text, bytes);
  const lineEnd = page.lastIndexOf('\n') + 1;
  return page.length === text.length || lineEnd < page.length / 2 ? page : page.slice(0, lineEnd);
}

function endOf(text: string, bytes: number): string {
  const end = Buffer.from(text.slice(-bytes)).subarray(-bytes).toString();
  return end.slice(end.indexOf('\n') + 1 || 1);
}

export interface Paging {
  /** How to ask for less. */
  narrow: string;
  notes?: string[];
  /** Whether the first page also shows how each stream ends. */
  withEnd?: boolean;
}

/** One page of a process's output. The two streams share the budget. */
export function nextPage(
  call: Call<Remainder>,
  all: Remainder,
  { narrow, notes = [], withEnd }: Paging,
): Remainder & Outcome {
  const room = Math.max(200, call.budget - labelBytes - Buffer.byteLength(notes.join('\n[]')));
  const stderrRoom = Math.min(
    Buffer.byteLength(all.stderr),
    Math.max(Math.floor(room / 2), room - Buffer.byteLength(all.stdout)),
  );
  const take = (text: string, bytes: number): [shown: string, rest: string] => {
    const whole = pageOf(text, bytes);
    if (!withEnd || whole.length === text.length) return [whole, text.slice(whole.length)];
    const half = Math.floor(bytes / 2) - 10;
    const start = pageOf(text, half);
    return [`${start}\n[…]\n${endOf(text, half)}`, text.slice(start.length)];
  };
  const [stdout, moreStdout] = take(all.stdout, room - stderrRoom);
  const [stderr, moreStderr] = take(all.stderr, stderrRoom);
  const page = { stdout, stderr, exit_code: all.exit_code, ...(notes.length > 0 && { notes }) };
  const left = moreStdout.length + moreStderr.length;
  if (left === 0) return page;
  const rest = { stdout: moreStdout, stderr: moreStderr, exit_code: all.exit_code };
  return {
    ...page,
    cut: `${withEnd ? 'the middle is left out at […]; ' : ''}about ${formatBytes(left)} more. ${narrow}`,
    // Later pages are slices of the same strings, so only the first counts their memory.
    next_cursor: call.cursorTo(rest, call.position ? 0 : left),
  };
}

export function renderProcess({ stdout, stderr, exit_code = 0 }: Omit<Remainder, 'exit_code'> & Outcome): string {
  const parts = [
    stdout,
    stderr && stdout ? `[stderr]\n${stderr}` : stderr,
    exit_code === 0 ? '' : `[exit code ${exit_code}]`,
  ].filter(Boolean);
  return (
    parts.map((part, index) => (index < parts.length - 1 && !part.endsWith('\n') ? `${part}\n` : part)).join('') ||
    '[no output]'
  );
}

/** Sends progress as output arrives, at most twice a second. With `quote`, it carries the latest line. */
export function progressOf(call: Pick<Call, 'progress'>, { quote }: { quote: boolean }): (chunk: Buffer) => void {
  let [sent, bytes] = [0, 0];
  return (chunk) => {
    bytes += chunk.length;
    if (Date.now() - sent < progressEveryMs) return;
    sent = Date.now();
    const line =
      quote &&
      chunk
        .subarray(-200)
        .toString()
        .trim()
        .split(/[\r\n]/)
        .at(-1);
    call.progress(line ? withoutEscapes(line) : `${formatBytes(bytes)} of output`);
  };
}
