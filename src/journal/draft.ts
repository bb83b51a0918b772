import path from 'node:path';
import { childOf } from '../base/paths.ts';
import { join, nameOf, parentOf } from '../base/relative-paths.ts';
import type { LiveEntry, Tree } from './entry.ts';

/** One entry of a draft, with all that it holds. The `path` of its entry means nothing. */
export interface DraftNode {
  entry: LiveEntry;
  children?: Map<string, DraftNode>;
  /** The real path at which this very entry is on the disk. */
  origin?: string;
  /** Whether it, and all in it, is as at its origin, so that a rename could bring it here. */
  isIntact: boolean;
  /** Of a file that is its entry's content up to an offset, and then other bytes. */
  tail?: { at: number; bytes: Buffer };
}

/** Some trees of the disk in memory, where many changes can be tried before one is made. */
export class Draft {
  /** By their real paths, of which none lies below another. */
  readonly tops = new Map<string, DraftNode | undefined>();

  /** The mode is that of the parents which `set` must create. */
  constructor(readonly folderModeAt: (real: string) => number) {}

  covers(real: string): boolean {
    return this.#locate(real) !== undefined;
  }

  get(real: string): DraftNode | undefined {
    const [top = '', ...names] = this.#locate(real) ?? [];
    return names.reduce((node, name) => node?.children?.get(name), this.tops.get(top));
  }

  /** False if something other than a folder stands above the path. */
  set(real: string, node: DraftNode | undefined): boolean {
    const [top, ...names] = this.#locate(real) ?? [real];
    let [siblings, key]: [Map<string, DraftNode | undefined>, string] = [this.tops, top!];
    let parent = key;
    for (const name of names) {
      if (!node && !siblings.get(key)?.children) return true;
      const folder =
        siblings.get(key) ?? nodeOf([{ path: '', type: 'directory', mode: this.folderModeAt(parent), size: 0 }])!;
      if (!folder.children) return false;
      folder.isIntact = false;
      siblings.set(key, folder);
      [siblings, key, parent] = [folder.children, name, path.join(parent, name)];
    }
    if (node || siblings === this.tops) siblings.set(key, node);
    else siblings.delete(key);
    return true;
  }

  /** The top that holds a path, and the names from there down. */
  #locate(real: string): string[] | undefined {
    const names: string[] = [];
    for (let top = real; top !== path.dirname(top); top = path.dirname(top)) {
      if (this.tops.has(top)) return [top, ...names];
      names.unshift(path.basename(top));
    }
    return undefined;
  }
}

/** `origin` is where the tree was scanned, if it is on the disk. */
export function nodeOf(tree: Tree, origin?: string): DraftNode | undefined {
  const folders = new Map<string, DraftNode>();
  let top: DraftNode | undefined;
  for (const entry of tree) {
    const children = entry.type === 'directory' ? new Map<string, DraftNode>() : undefined;
    const node = { entry, children, origin: origin && childOf(origin, entry.path), isIntact: origin !== undefined };
    if (children) folders.set(entry.path, node);
    if (entry.path === '') top = node;
    else folders.get(parentOf(entry.path))!.children!.set(nameOf(entry.path), node);
  }
  return top;
}

/** Each node at and below one with its path from there, parents before their children. */
export function nodesIn(top: DraftNode | undefined): [string, DraftNode][] {
  const nodes: [string, DraftNode][] = top ? [['', top]] : [];
  for (const [folder, { children = [] }] of nodes)
    for (const [name, child] of children) nodes.push([join(folder, name), child]);
  return nodes;
}

export function treeOf(top: DraftNode | undefined): LiveEntry[] {
  return nodesIn(top).map(([inner, { entry, tail }]) => {
    if (!tail) return entry.path === inner ? entry : { ...entry, path: inner };
    const content = function* (): Iterable<Buffer> {
      yield* bytesBetween(entry, 0, tail.at);
      yield tail.bytes;
    };
    return {
      ...entry,
      path: inner,
      size: tail.at + tail.bytes.length,
      content,
      hash: undefined,
      modifiedMs: undefined,
    };
  });
}

/** Reads the content to its end, where it is checked. */
export function* bytesBetween({ content }: LiveEntry, start: number, end: number): Iterable<Buffer> {
  let at = 0;
  for (const chunk of content!()) {
    yield chunk.subarray(Math.max(0, start - at), Math.max(0, end - at));
    at += chunk.length;
  }
}
