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
  /** The ids of the changes that used an approval. */
  approved: Set<string>;
}

/** A quote within a path is escaped, so only the fields themselves match. */
const refusedMark = Buffer.from('"decision":"denied"');
const approvalMark = Buffer.from('"approval_id":');
const newline = 0x0a;

/** Follows the refusals and approvals in the audit log. Its files only grow, and keep their inodes when they are rotated. */
export class Decisions {
  readonly labels = new Set<string>();
  #files = new Map<string, Scanned>();

  constructor(private readonly folder: string) {}

  /** As of the last call of `refusals`. */
  isApproved(changeId: string): boolean {
    return [...this.#files.values()].some(({ approved }) => approved.has(changeId));
  }

  /** The latest, in no order. */
  refusals(): LoggedRefusal[] {
    const files = new Map<string, Scanned>();
    let count = 0;
    for (const name of auditFiles(this.folder)) {
      if (count >= limits.rememberedRefusals) break;
      unlessMissing(() => FileHandle.open(name, 'r'))?.use((file) => {
        const key = `${file.stats.ino}-${Math.floor(file.stats.birthtimeMs)}`;
        const known = this.#files.get(key);
        const scanned =
          known && known.offset <= file.size ? known : { offset: 0, refusals: [], approved: new Set<string>() };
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
    for (const [, { undo_id }] of entriesWith(approvalMark, bytes)) if (undo_id) scanned.approved.add(undo_id);
    for (const [at, entry] of entriesWith(refusedMark, bytes)) {
      const id = `${file.stats.ino}-${String(scanned.offset + at).padStart(10, '0')}`;
      // The user's no to a question is not a refusal of a call.
      if (entry.tool === 'approve') continue;
      scanned.refusals.push({ ...entry, id, timeMs: Date.parse(entry.time), paths: entry.denied ?? entry.paths });
      this.labels.add(labelOf(entry));
    }
    scanned.offset += bytes.length;
  }
}

/** Each with the offset of its mark. */
function* entriesWith(mark: Buffer, lines: Buffer): Generator<[number, LoggedEntry]> {
  for (let at = lines.indexOf(mark); at !== -1; at = lines.indexOf(mark, at + mark.length)) {
    const entry = parseEntry(lines.toString('utf8', lines.lastIndexOf(newline, at) + 1, lines.indexOf(newline, at)));
    if (entry) yield [at, entry];
  }
}
