import type { FolderNode } from './nodes.ts';

/** What is to be looked at in one folder. */
export class RescanRequest {
  /** Entries that the source has named, and whether each was written to. */
  names: Map<string, boolean> | undefined = undefined;
  /** Read the whole folder. */
  list = false;
  /** And compare each file's status. */
  restat = false;
  /** And watch it anew, and likewise all below it: another folder may have taken its place. */
  renew = false;
}

/** Folders to look at, each once, in the order in which they came up. */
export class RescanQueue extends Map<FolderNode, RescanRequest> {
  of(node: FolderNode): RescanRequest {
    let request = this.get(node);
    if (!request) this.set(node, (request = new RescanRequest()));
    return request;
  }

  name(node: FolderNode, name: string, wrote: boolean): void {
    const names = (this.of(node).names ??= new Map());
    names.set(name, wrote || names.get(name) === true);
  }

  list(node: FolderNode, restat = false): void {
    const request = this.of(node);
    request.list = true;
    request.restat ||= restat;
  }

  renew(node: FolderNode): void {
    this.list(node, true);
    this.of(node).renew = true;
  }
}
