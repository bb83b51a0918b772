import { childOf } from '../../base/paths.ts';
import { stampOf, type Stamp } from '../../base/stamp.ts';
import { lstatOrNone } from '../../system/real-path.ts';

/** Files to look up: real folders, each with names joined by slashes. Plain data, which any thread can take. */
export interface StatusBatch {
  parts: [folder: string, names: string][];
  /** Its progress, and then a row for each file. */
  memory: SharedArrayBuffer;
}

/** What the catalog needs of a file's status. */
export interface Status extends Record<'ino' | 'ctimeMs' | 'nlink' | 'size' | 'blocks', number> {
  stamp: Stamp;
}

const fields = 6;
const headerBytes = 8;
const progress = { open: 0, taken: 1, done: 2 };

export function batchOf(parts: StatusBatch['parts'], files: number): StatusBatch {
  return { parts, memory: new SharedArrayBuffer(headerBytes + files * fields * Float64Array.BYTES_PER_ELEMENT) };
}

/** Looks the files up, unless another thread has begun to. */
export function takeBatch({ parts, memory }: StatusBatch): void {
  const header = new Int32Array(memory, 0, 1);
  if (Atomics.compareExchange(header, 0, progress.open, progress.taken) !== progress.open) return;
  lookUp(parts, new Float64Array(memory, headerBytes));
  Atomics.store(header, 0, progress.done);
}

export function isDone({ memory }: Pick<StatusBatch, 'memory'>): boolean {
  return Atomics.load(new Int32Array(memory, 0, 1), 0) === progress.done;
}

/** The rows of a batch that has been taken. To do it again costs less than to wait for a thread, which may have died. */
export function rowsOf({ parts, memory }: StatusBatch): Float64Array {
  const shared = new Float64Array(memory, headerBytes);
  return isDone({ memory }) ? shared : lookUp(parts, new Float64Array(shared.length));
}

/** Nothing for a file that could not be reached. */
export function statusAt(rows: Float64Array, file: number): Status | undefined {
  const at = file * fields;
  if (Number.isNaN(rows[at])) return undefined;
  return {
    stamp: rows[at]!,
    ino: rows[at + 1]!,
    ctimeMs: rows[at + 2]!,
    nlink: rows[at + 3]!,
    size: rows[at + 4]!,
    blocks: rows[at + 5]!,
  };
}

function lookUp(parts: StatusBatch['parts'], rows: Float64Array): Float64Array {
  let at = 0;
  for (const [folder, names] of parts) {
    for (const name of names.split('/')) {
      const stats = lstatOrNone(childOf(folder, name));
      rows[at] = stats ? stampOf(stats) : NaN;
      if (stats) {
        rows[at + 1] = stats.ino;
        rows[at + 2] = stats.ctimeMs;
        rows[at + 3] = stats.nlink;
        rows[at + 4] = stats.size;
        rows[at + 5] = stats.blocks;
      }
      at += fields;
    }
  }
  return rows;
}
