import { unlessMissing } from '../base/errors.ts';
import { limits } from '../base/limits.ts';
import { FileHandle } from '../system/file-handle.ts';
import { auditFiles, parseEntry, type LoggedEntry } from './audit-log.ts';
import { labelOf } from './label.ts';

/** `paths` are those that were refused, if the guard named any. */
export type LoggedRefusal = LoggedEntry & { id: string; timeMs: number };

interface Scanned {
  /** The end of the last whole line that was looked at. */
  offset: number;
  refusals: LoggedRefusal[];
}

/** A quote within a path is escaped, so only the field itself matches. */
const mark = Buffer.from('"decision":"denied"');
const newline = 0x0a;

/** Follows the refusals in the audit log. Its files only grow, and keep their inodes when they are rotated. */
export class Refusals {
  readonly labels = new Set<string>();
  #files = new Map<string, Scanned>();

  constructor(private readonly folder: string) {}

  /** The latest, in no order. */
  all(): LoggedRefusal[] {
    const files = new Map<string, Scanned>();
    let count = 0;
    for (const name of auditFiles(this.folder)) {
      if (count >= limits.rememberedRefusals) break;
      unlessMissing(() => FileHandle.open(name, 'r'))?.use((file) => {
        const key = `${file.stats.ino}-${Math.floor(file.stats.birthtimeMs)}`;
        const known = this.#files.get(key);
        const scanned = known && known.offset <= file.size ? known : { offset: 0, refusals: [] };
        this.#scanOn(file, scanned);
        scanned.refusals.splice(0, scanned.refusals.length + count - limits.rememberedRefusals);
        count += scanned.refusals.length;
        files.set(key, scanned);
      });
    }
    this.#files = files;
    return [...files.values()].flatMap(({ refusals }) => refusals);
  }

  #scanOn(file: FileHandle, scanned: Scanned): void {
    const read = file.read(scanned.offset);
    const bytes = read.subarray(0, read.lastIndexOf(newline) + 1);
    for (let at = bytes.indexOf(mark); at !== -1; at = bytes.indexOf(mark, at + mark.length)) {
      const entry = parseEntry(bytes.toString('utf8', bytes.lastIndexOf(newline, at) + 1, bytes.indexOf(newline, at)));
      const id = `${file.stats.ino}-${String(scanned.offset + at).padStart(10, '0')}`;
      // The user's no to a question is not a refusal of a call.
      if (!entry || entry.tool === 'approve') continue;
      scanned.refusals.push({ ...entry, id, timeMs: Date.parse(entry.time), paths: entry.denied ?? entry.paths });
      this.labels.add(labelOf(entry));
    }
    scanned.offset += bytes.length;
  }
}
