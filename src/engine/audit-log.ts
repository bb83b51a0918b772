import { appendFileSync, closeSync, fstatSync, openSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { toScopeError, unlessMissing, type ErrorCode } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { warn } from '../base/log.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { ensureStateFolder, stateFolder } from '../system/state-folder.ts';

/** One request: who asked for what, and how it ended. Never any content. */
export interface AuditEntry {
  /** `null` for a request that proved no identity. */
  client: string | null;
  /** A tool, or a method such as `resources/read`. */
  tool: string;
  /** The git subcommand, the program or the prompt. */
  command?: string;
  paths: string[];
  more_paths?: number;
  decision: 'allowed' | 'denied' | 'unconfirmed' | 'cancelled' | 'failed';
  error?: ErrorCode;
  undo_id?: string;
  duration_ms: number;
}

export type LoggedEntry = AuditEntry & { format: number; time: string };

const format = 1;
const currentName = 'audit.jsonl';

let pending: { time: number; entry: AuditEntry }[] = [];
let timer: NodeJS.Timeout | undefined;
let hasWarned = false;
process.on('exit', flushAudit);

/** Entries are written in batches, since a write for each would cost as much as a small read. */
export function audit(entry: AuditEntry): void {
  pending.push({ time: Date.now(), entry });
  timer ??= setTimeout(flushAudit, limits.auditDelayMs).unref();
}

export function flushAudit(): void {
  if (pending.length === 0) return;
  const lines = pending.map(({ time, entry }) => `${JSON.stringify({ format, time: new Date(time), ...entry })}\n`);
  pending = [];
  clearTimeout(timer);
  timer = undefined;
  try {
    append(ensureStateFolder('audit'), lines.join(''));
  } catch (error) {
    if (!hasWarned) warn(`Calls are served, but not logged. ${toScopeError(error, 'The audit log').message}`);
    hasWarned = true;
  }
}

/** Several processes share the log, so each batch is one append to whichever file has the name now. */
function append(folder: string, text: string): void {
  const descriptor = openSync(path.join(folder, currentName), 'a', 0o600);
  let size: number;
  try {
    appendFileSync(descriptor, text);
    size = fstatSync(descriptor).size;
  } finally {
    closeSync(descriptor);
  }
  if (size >= limits.auditFileBytes) rotate(folder);
}

/** The new name is unique, so two processes that rotate at once overwrite nothing. */
function rotate(folder: string): void {
  const name = `audit-${new Date().toISOString().replaceAll(':', '')}-${process.pid}.jsonl`;
  unlessMissing(() => renameSync(path.join(folder, currentName), path.join(folder, name)));
  for (const old of rotatedNames(folder).slice(limits.auditFiles)) rmSync(path.join(folder, old), { force: true });
}

/** Newest first. */
function rotatedNames(folder: string): string[] {
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  return names
    .filter((name) => /^audit-.*\.jsonl$/.test(name))
    .toSorted()
    .toReversed();
}

export function auditFolder(): string {
  return path.join(stateFolder(), 'audit');
}

/** The last `count` entries, of all clients or of one, newest first. */
export function readAudit(count: number, client?: string): LoggedEntry[] {
  const folder = auditFolder();
  const entries: LoggedEntry[] = [];
  for (const name of [currentName, ...rotatedNames(folder)]) {
    if (entries.length >= count) break;
    const text = unlessMissing(() => readFileSync(path.join(folder, name), 'utf8')) ?? '';
    for (const entry of text.split('\n').toReversed().map(parseEntry))
      if (entry && (client === undefined || entry.client === client)) entries.push(entry);
  }
  // The batches of different processes overlap in time.
  return entries.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time)).slice(0, count);
}

/** Nothing, for a line in another format or one that a full disk cut short. */
function parseEntry(line: string): LoggedEntry | undefined {
  const entry = parseJsonIfValid(line) as LoggedEntry | undefined;
  return entry?.format === format ? entry : undefined;
}
