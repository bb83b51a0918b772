import path from 'node:path';
import { toScopeError, unlessMissing, type ErrorCode } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import type { Runtime } from '../base/runtime.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { FileHandle } from '../system/file-handle.ts';
import { namesInFolder, remove, rename, textIn } from '../system/files.ts';
import { atExit } from '../system/process.ts';
import { ensureStateFolder } from '../system/state-folder.ts';

/** One request: who asked for what, and how it ended. Never any content. */
export interface AuditEntry {
  /** `null` for a request that proved no identity. */
  client: string | null;
  /** The name that the host gave, if no permissions file names the client. */
  host?: string;
  /** A tool, or a method such as `resources/read`. */
  tool: string;
  /** The git subcommand, the program or the prompt. */
  command?: string;
  paths: string[];
  more_paths?: number;
  /** Those of the paths that the guard refused. */
  denied?: string[];
  /** Why the first of them was, under the rules of that time. */
  reason?: string;
  /** With `denied`: whose rights the console is to show. */
  client_key?: string;
  decision: 'allowed' | 'denied' | 'unconfirmed' | 'cancelled' | 'failed';
  error?: ErrorCode;
  undo_id?: string;
  /** The approval that was asked for, answered or used. */
  approval_id?: string;
  duration_ms: number;
}

export type LoggedEntry = AuditEntry & { format: number; time: string };

const format = 1;
const currentName = 'audit.jsonl';

export class AuditLog {
  #pending: { time: number; entry: AuditEntry }[] = [];
  #stopWaiting: (() => void) | undefined;
  #hasWarned = false;

  constructor(private readonly runtime: Runtime) {}

  /** Entries are written in batches, since a write for each would cost as much as a small read. */
  add(entry: AuditEntry): void {
    if (this.#pending.push({ time: Date.now(), entry }) > 1) return;
    const [timer, release] = [setTimeout(() => this.flush(), limits.auditDelayMs).unref(), atExit(() => this.flush())];
    this.#stopWaiting = () => (clearTimeout(timer), release());
  }

  flush(): void {
    if (this.#pending.length === 0) return;
    this.#stopWaiting!();
    const lines = this.#pending
      .splice(0)
      .map(({ time, entry }) => `${JSON.stringify({ format, time: new Date(time), ...entry })}\n`);
    try {
      append(ensureStateFolder(this.runtime.stateFolder, 'audit'), lines.join(''));
    } catch (error) {
      if (!this.#hasWarned)
        this.runtime.warn(`Calls are served, but not logged. ${toScopeError(error, 'The audit log').message}`);
      this.#hasWarned = true;
    }
  }
}

/** Several processes share the log, so each batch is one append to whichever file has the name now. */
function append(folder: string, text: string): void {
  const size = FileHandle.open(path.join(folder, currentName), 'a').use((file) => (file.write(text), file.size));
  if (size >= limits.auditFileBytes) rotate(folder);
}

/** The new name is unique, so two processes that rotate at once overwrite nothing. */
function rotate(folder: string): void {
  const name = `audit-${new Date().toISOString().replaceAll(':', '')}-${process.pid}.jsonl`;
  unlessMissing(() => rename(path.join(folder, currentName), path.join(folder, name)));
  for (const old of rotatedNames(folder).slice(limits.auditFiles)) remove(path.join(folder, old));
}

/** Newest first. */
function rotatedNames(folder: string): string[] {
  return namesInFolder(folder)
    .filter((name) => /^audit-.*\.jsonl$/.test(name))
    .toReversed();
}

export function auditFolder(stateFolder: string): string {
  return path.join(stateFolder, 'audit');
}

/** Newest first. */
export function auditFiles(folder: string): string[] {
  return [currentName, ...rotatedNames(folder)].map((name) => path.join(folder, name));
}

/** The last `count` entries that pass a test, newest first. */
export function readAudit(folder: string, count: number, passes: (entry: LoggedEntry) => boolean): LoggedEntry[] {
  const entries: LoggedEntry[] = [];
  for (const file of auditFiles(folder)) {
    if (entries.length >= count) break;
    for (const entry of (textIn(file) ?? '').split('\n').toReversed().map(parseEntry))
      if (entry && passes(entry)) entries.push(entry);
  }
  // The batches of different processes overlap in time.
  return entries.toSorted((a, b) => Date.parse(b.time) - Date.parse(a.time)).slice(0, count);
}

/** Nothing, for a line in another format or one that a full disk cut short. */
export function parseEntry(line: string): LoggedEntry | undefined {
  const entry = parseJsonIfValid(line) as LoggedEntry | undefined;
  return entry?.format === format ? entry : undefined;
}
