import type { Branch } from './branch.ts';

/** What is to be looked at in one folder. */
export class Chore {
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
export class Chores extends Map<Branch, Chore> {
  of(branch: Branch): Chore {
    let chore = this.get(branch);
    if (!chore) this.set(branch, (chore = new Chore()));
    return chore;
  }

  name(branch: Branch, name: string, wrote: boolean): void {
    const names = (this.of(branch).names ??= new Map());
    names.set(name, wrote || names.get(name) === true);
  }

  list(branch: Branch, restat = false): void {
    const chore = this.of(branch);
    chore.list = true;
    chore.restat ||= restat;
  }

  renew(branch: Branch): void {
    this.list(branch, true);
    this.of(branch).renew = true;
  }
}
