import { isAtOrBelow } from '../base/relative-paths.ts';
import type { FolderNode } from './nodes.ts';

/**
 * Where some queries look: at and below some paths, which need not exist and may be files. A folder's case is
 * ignored, since a query that finds nothing says what it would find in another.
 */
export class Region {
  readonly #paths: readonly (readonly string[])[];

  constructor(paths: Iterable<string>) {
    this.#paths = Array.from(paths, (path) => path.split('/').filter(Boolean));
  }

  /** The folders that decide which paths it has: those in it, and those on the way to it, with their ignore files. */
  foldersOfNames(top: FolderNode): Set<FolderNode> {
    const { above, inside } = this.#locate(top);
    return new Set([...above, ...inside]);
  }

  /** The folders that hold its files. */
  foldersOfFiles(top: FolderNode): Set<FolderNode> {
    const { holders, inside } = this.#locate(top);
    return new Set([...holders, ...inside]);
  }

  /** Whether all of a folder lies in it. */
  covers({ path }: FolderNode): boolean {
    return this.#paths.some((names) => isAtOrBelow(path, names.join('/')));
  }

  #locate(top: FolderNode): Record<'above' | 'holders' | 'inside', Iterable<FolderNode>> {
    const [above, holders]: [FolderNode[], FolderNode[]] = [[], []];
    const inside = new Set<FolderNode>();
    const descend = (node: FolderNode, [name, ...rest]: readonly string[]): void => {
      if (name === undefined) return void inside.add(node);
      above.push(node);
      const named = node.get(name);
      if (named && !named.node) holders.push(node);
      const lowerCase = name.toLowerCase();
      for (const each of node.subfolders ?? []) if (each.entry.name.toLowerCase() === lowerCase) descend(each, rest);
    };
    for (const names of this.#paths) descend(top, names);
    // A set's iterator also yields what is added meanwhile.
    for (const node of inside) for (const each of node.subfolders ?? []) inside.add(each);
    return { above, holders, inside };
  }
}
