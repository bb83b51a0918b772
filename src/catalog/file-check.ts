import type { GitEnvironment } from '../repo/start-git.ts';
import type { EntryNode, FolderNode } from './nodes.ts';
import type { Stamper } from './stamper.ts';
import { batchFiles, StatusLookup, type NamedFiles } from './status/status-lookup.ts';

interface Part extends NamedFiles {
  node: FolderNode;
  /** All the folder's entries at the time. */
  siblings: readonly EntryNode[];
  files: EntryNode[];
}

/** By a folder's entries. One with no watch is checked for each query, and would leave this much garbage each time. */
const knownParts = new WeakMap<readonly EntryNode[], Part[]>();

function partsOf(node: FolderNode, all = node.children.filter(({ type }) => type !== 'directory')): Part[] {
  const { real, children: siblings } = node;
  return Array.from({ length: Math.ceil(all.length / batchFiles) }, (_, at) => {
    const files = all.slice(at * batchFiles, (at + 1) * batchFiles);
    return { real, names: files.map(({ name }) => name).join('/'), count: files.length, node, siblings, files };
  });
}

/** Stamps each file of some folders, or compares it with the stamp that it has. */
export class FileCheck {
  readonly nodes = new Set<FolderNode>();
  readonly #lookup: StatusLookup<Part>;

  constructor(host: GitEnvironment) {
    this.#lookup = new StatusLookup(host);
  }

  add(node: FolderNode): void {
    if (this.nodes.has(node)) return;
    this.nodes.add(node);
    const parts = knownParts.get(node.children) ?? partsOf(node);
    if (!node.unwatch) knownParts.set(node.children, parts);
    for (const part of parts) this.#lookup.add(part);
  }

  addSome(node: FolderNode, files: Iterable<EntryNode>): void {
    if (!this.nodes.has(node)) for (const part of partsOf(node, [...files])) this.#lookup.add(part);
  }

  finish(stamper: Stamper): Promise<void> {
    return this.#lookup.finish(({ node, siblings, files }, statusOf) => {
      const isAsAdded = node.children === siblings;
      files.forEach((entry, at) => {
        if (isAsAdded || node.get(entry.name) === entry) stamper.compare(node, entry, statusOf(at));
      });
    });
  }
}
