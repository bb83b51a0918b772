import { deserialize, serialize } from 'node:v8';
import { unlessFailing } from '../../base/errors.ts';
import { MiB } from '../../base/limits.ts';
import type { Store } from '../store.ts';
import type { IndexedFiles } from './shard.ts';
import type { Signatures, Table } from './signatures.ts';

/** A stored shard is the rows of its tables, then this, and then where this starts. The rows are used where they lie. */
interface Description extends Omit<Signatures, 'tables'> {
  paths: string;
  tables: (Omit<Table, 'rows'> & { length: number })[];
}

interface Stored {
  /** Joined by NULs. */
  paths: string;
  signatures: Signatures;
}

/** The first and the last file of a shard, by which it is stored. */
type Span = readonly [first: string, last: string];

/** The indexed shards of one root, in the state folder. */
export class StoredShards {
  /** Those that were last used. None overlaps another. */
  #spans: readonly Span[] = [];

  constructor(
    private readonly store: Store,
    private readonly root: string,
  ) {}

  /** Whether it is worth asking for any. */
  get exist(): boolean {
    if (this.#spans.length === 0) this.#spans = JSON.parse(this.store.get(['spans', this.root])?.toString() ?? '[]');
    return this.#spans.length > 0;
  }

  /** The shard that began and ended with the same files. */
  load(files: readonly string[]): IndexedFiles | undefined {
    const stored = this.#read(spanOf(files));
    if (!stored) return undefined;
    this.#note(spanOf(files));
    const { paths, signatures } = stored;
    return { files: paths === files.join('\0') ? files : paths.split('\0'), signatures };
  }

  /** The signatures of those that reach between two paths. Each lasts only until the next: fresh memory costs more than the reading. */
  *between(low: string, high: string): Generator<Signatures> {
    const scratch = Buffer.allocUnsafeSlow(4 * MiB);
    for (const span of this.#spansBetween(low, high)) {
      const stored = this.#read(span, scratch);
      if (stored) yield stored.signatures;
    }
  }

  countBetween(low: string, high: string): number {
    return this.#spansBetween(low, high).length;
  }

  #spansBetween(low: string, high: string): Span[] {
    return this.exist ? this.#spans.filter((span) => overlaps(span, [low, high])) : [];
  }

  save(indexed: IndexedFiles): void {
    this.store.set(['shard', this.root, ...spanOf(indexed.files)], encode(indexed));
    this.#note(spanOf(indexed.files));
  }

  #read(span: Span, scratch?: Buffer): Stored | undefined {
    const bytes = this.store.get(['shard', this.root, ...span], scratch);
    // A newer Node may have serialized it.
    return bytes && unlessFailing(() => decode(bytes));
  }

  /** What another process has noted meanwhile is lost, until it next loads those shards. */
  #note(span: Span): void {
    if (this.exist && this.#spans.some(([first, last]) => first === span[0] && last === span[1])) return;
    this.#spans = [...this.#spans.filter((each) => !overlaps(each, span)), span];
    this.store.set(['spans', this.root], Buffer.from(JSON.stringify(this.#spans)));
  }
}

function spanOf(files: readonly string[]): Span {
  return [files[0]!, files.at(-1)!];
}

function overlaps(a: Span, b: Span): boolean {
  return a[0] <= b[1] && b[0] <= a[1];
}

function encode({ files, signatures }: IndexedFiles): Buffer {
  const allRows = signatures.tables.map(({ rows }) => Buffer.from(rows.buffer, rows.byteOffset, rows.byteLength));
  const tables = signatures.tables.map(({ rows, ...table }) => ({ ...table, length: rows.length }));
  const description: Description = { ...signatures, tables, paths: files.join('\0') };
  const start = Buffer.alloc(4);
  start.writeUInt32LE(allRows.reduce((sum, { length }) => sum + length, 0));
  return Buffer.concat([...allRows, serialize(description), start]);
}

function decode(bytes: Buffer): Stored {
  const start = bytes.readUInt32LE(bytes.length - 4);
  const { paths, tables: described, ...signatures }: Description = deserialize(bytes.subarray(start, -4));
  let offset = bytes.byteOffset;
  const tables = described.map(({ length, bits, pieces }): Table => {
    const rows = new Int32Array(bytes.buffer, offset, length);
    offset += rows.byteLength;
    return { bits, rows, pieces };
  });
  return { paths, signatures: { ...signatures, tables } };
}
