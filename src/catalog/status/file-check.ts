import { pacer } from '../../base/scheduling.ts';
import type { GitEnvironment } from '../../repo/start-git.ts';
import type { EntryNode, FolderNode } from '../nodes.ts';
import type { Stamper } from '../stamper.ts';
import { batchOf, rowsOf, statusAt, takeBatch, type StatusBatch } from './status-batch.ts';
import { createStatusPool } from './status-pool.ts';

/** Some files of one folder. `siblings` are all its entries at the time. */
interface Part {
  node: FolderNode;
  siblings: readonly EntryNode[];
  files: EntryNode[];
}

const batchFiles = 512;
/** So few are looked up before a thread could help. */
const batchesAlone = 4;

/** Looks up each file of some folders, on all cores. The others begin while this thread is still adding folders. */
export class FileCheck {
  readonly #nodes = new Set<FolderNode>();
  readonly #batches: { parts: Part[]; batch: StatusBatch }[] = [];
  #parts: Part[] = [];
  #count = 0;

  constructor(private readonly host: GitEnvironment) {}

  add(node: FolderNode): void {
    if (this.#nodes.has(node)) return;
    this.#nodes.add(node);
    const siblings = node.children;
    let part: Part | undefined;
    for (const entry of siblings) {
      if (entry.type === 'directory') continue;
      if (!part) this.#parts.push((part = { node, siblings, files: [] }));
      part.files.push(entry);
      if (++this.#count < batchFiles) continue;
      this.#closeBatch();
      part = undefined;
    }
  }

  /** Tells the stamper of each file. Gives the folders that were checked. */
  async finish(stamper: Stamper): Promise<ReadonlySet<FolderNode>> {
    this.#closeBatch();
    const pace = pacer(this.host.signal);
    // The other threads work from the front.
    for (const { batch } of this.#batches.toReversed()) {
      takeBatch(batch);
      await pace();
    }
    for (const { parts, batch } of this.#batches) {
      const rows = rowsOf(batch);
      let row = 0;
      for (const { node, siblings, files } of parts) {
        const isAsAdded = node.children === siblings;
        for (const entry of files) {
          if (isAsAdded || node.get(entry.name) === entry) stamper.compare(node, entry, statusAt(rows, row));
          row++;
        }
      }
      await pace();
    }
    return this.#nodes;
  }

  #closeBatch(): void {
    const parts = this.#parts;
    const batch = batchOf(
      parts.map(({ node, files }) => [node.real, files.map(({ name }) => name).join('/')]),
      this.#count,
    );
    const turn = this.#batches.push({ parts, batch }) - batchesAlone - 1;
    if (turn >= 0) this.host.runtime.service(createStatusPool).offer(batch, turn);
    [this.#parts, this.#count] = [[], 0];
  }
}
