import { notSupported, toScopeError } from '../base/errors.ts';
import { KiB } from '../base/limits.ts';
import type { Pace } from '../base/scheduling.ts';
import { parseJsonIfValid } from '../base/text.ts';
import { FileHandle } from '../system/file-handle.ts';
import { remove } from '../system/files.ts';
import { drain, type StoredEntry, type Tree } from './entry.ts';
import type { Extent } from './overwrite.ts';

export const journalFormat = 1;

/** The first line of a record. */
export interface Claim {
  format: number;
  id: string;
  time: string;
  identity: string;
  client: string;
  /** The name that the host gave, if no permissions file names the client. It is only a label. */
  host?: string;
  tool: string;
  locks: readonly string[];
}

/** Replaces what is at `path`: with what is at `from`, else with what was staged, else with nothing. */
export interface PlannedStep {
  path: string;
  from?: string;
  removes?: boolean;
  /** The file stays, and its bytes are written. Both the old and the new ones are among the contents. */
  inPlace?: boolean;
  /** In place, and the states describe only the file's bytes from this offset on. */
  tailAt?: number;
  /** The folder for its hidden names, if that of `path` may itself move during the change. */
  via?: string;
}

/** The second, written before anything is staged. */
export interface Plan {
  summary: string;
  steps: readonly PlannedStep[];
  /** Missing parents that the change creates. */
  folders: readonly string[];
  /** `rename`: one rename makes the whole change. `external`: git makes it. `steps`: it needs rolling back if cut short. */
  method: 'rename' | 'steps' | 'external';
  undoable: boolean;
  /** What git needs to undo its part. */
  attachment?: unknown;
  /** The change that this one takes back. */
  undoes?: string;
  /** The bytes of file content that follow this line. */
  contents: number;
}

/** The lines after the contents. `after` is written once all is staged, and `done` once all is in place. */
export interface Progress {
  before: readonly Tree<StoredEntry>[];
  after: readonly Tree<StoredEntry>[];
  done: boolean;
}

/** A record is lines of JSON whose fields add up. One that was cut short lacks the later ones. */
export type JournalRecord = Claim & Partial<Plan & Progress & Outcome> & { contentStart: number };

/** What the end of a record says of a change that is not done. */
export interface Outcome {
  /** It was rolled back as far as it could be. The record stays for the old content. */
  failed: boolean;
  /** No step in place from this index on is known to have begun. A power cut may have lowered it. */
  reached: number;
}

const failedLine = Buffer.from('{"failed":true}\n');

export function markFailed(file: string): void {
  FileHandle.open(file, 'a').use((open) => open.write(failedLine));
}

/** The fields of an entry that format 1 holds. */
function storedForm(entry: StoredEntry): StoredEntry {
  const { path, type, mode, uid, gid, size, modifiedMs, target, hash, stored, xattrs, sharedInode, sparse } = entry;
  const { inode, bornMs, copyOf, mayBeOnlyCopy } = path === '' ? entry : ({} as Partial<StoredEntry>);
  return {
    path,
    type,
    mode,
    uid,
    gid,
    size,
    modifiedMs,
    target,
    hash,
    stored,
    inode,
    bornMs,
    xattrs,
    sharedInode,
    sparse,
    copyOf,
    mayBeOnlyCopy,
  };
}

export class RecordWriter {
  readonly file: FileHandle;
  /** What has been written so far. */
  record: JournalRecord;
  /** By their index, the steps in place that may have written. Of a record on disk nobody knows. */
  readonly begun = new Map<number, Extent>();
  #stored = 0;
  #length = 0;
  #reached = 0;

  constructor(file: string, claim: Claim) {
    this.file = FileHandle.open(file, 'wx+');
    this.record = { ...claim, contentStart: 0 };
    try {
      this.append(claim);
    } catch (error) {
      this.close();
      remove(file);
      throw error;
    }
  }

  append(fields: Claim | Plan | Partial<Progress>): void {
    const { before, after } = fields as Partial<Progress>;
    const [storedBefore, storedAfter] = [before, after].map((trees) => trees?.map((tree) => tree.map(storedForm)));
    this.#write(Buffer.from(`${JSON.stringify({ ...fields, before: storedBefore, after: storedAfter })}\n`));
    this.record = { ...this.record, ...fields, ...('contents' in fields && { contentStart: this.#length }) };
  }

  /** Counts the steps up to this one with a space each, which the next line of JSON may start with. */
  reach(index: number): void {
    this.#write(Buffer.alloc(index + 1 - this.#reached, ' '));
    this.#reached = index + 1;
  }

  /** Copies the content of a tree's files into the record. Gives the tree with their places and hashes. */
  async store(tree: Tree, pace: Pace): Promise<Tree> {
    const entries = [];
    for (const entry of tree) {
      const hash = entry.content && (await drain(entry.content, pace, (chunk) => this.#write(chunk)));
      entries.push({
        ...entry,
        xattrs: entry.xattrs ?? entry.readXattrs?.(),
        ...(hash && { hash, stored: this.#stored }),
      });
      this.#stored += entry.size;
    }
    return entries;
  }

  close(): void {
    this.file.close();
  }

  #write(bytes: Buffer): void {
    try {
      this.file.write(bytes);
    } catch (error) {
      throw toScopeError(error, 'The undo journal, in the state folder,');
    }
    this.#length += bytes.length;
  }
}

/** Reads the first `mostLines` whole lines of a record. Nothing, if even its claim is not yet whole. */
export function readRecord(file: string, mostLines = Infinity): JournalRecord | undefined {
  return FileHandle.open(file, 'r').use((open) => {
    let record: Partial<JournalRecord> | undefined;
    let offset = 0;
    for (let count = 0; offset < open.size && count < mostLines; count++) {
      const line = lineAt(open, offset);
      // After a power cut, the end of a record may be anything.
      const fields = line && (parseJsonIfValid(line.toString()) as Partial<JournalRecord> | undefined);
      if (!fields) break;
      if (Number(fields.format) > journalFormat)
        throw notSupported('A change in the journal was made by a newer scopefs. Use that version.');
      offset += line.length + 1;
      const longer = { ...record, ...fields, ...(fields.contents !== undefined && { contentStart: offset }) };
      if (!isSound(longer)) break;
      record = longer;
      offset += fields.contents ?? 0;
    }
    if (record?.steps && !record.done) {
      // Looked for from the end, so that a heading has it too.
      const last = open.size - failedLine.length;
      if (last >= record.contentStart! + record.contents! && open.read(last, failedLine.length).equals(failedLine))
        record.failed = true;
      else if (record.after) record.reached = open.size - offset;
    }
    return record as JournalRecord | undefined;
  });
}

/** A damaged line may still be JSON. */
function isSound(record: Partial<JournalRecord>): boolean {
  const { format, id, time, identity, client, tool, locks, summary, steps, folders, contents, before, after } = record;
  const areTexts = (list: unknown): boolean => Array.isArray(list) && list.every((each) => typeof each === 'string');
  const havePaths = (list: unknown): boolean =>
    Array.isArray(list) && areTexts(list.map((each: { path?: unknown } | null) => each?.path));
  const isState = (trees: unknown): boolean =>
    trees === undefined || (Array.isArray(trees) && trees.length === steps?.length && trees.every(havePaths));
  const hasPlan =
    havePaths(steps) && areTexts([summary]) && areTexts(folders) && Number.isInteger(contents) && contents! >= 0;
  return (
    format === journalFormat &&
    areTexts([id, time, identity, client, tool, record.host ?? '']) &&
    areTexts(locks) &&
    (hasPlan || (steps === undefined && contents === undefined)) &&
    isState(before) &&
    isState(after)
  );
}

function lineAt(file: FileHandle, offset: number): Buffer | undefined {
  for (let length = 2 * KiB; ; length *= 8) {
    const bytes = file.read(offset, length);
    const end = bytes.indexOf(0x0a);
    if (end !== -1) return bytes.subarray(0, end);
    if (bytes.length < length) return undefined;
  }
}
