import type { Entry } from '../base/entries.ts';
import { childOf } from '../base/paths.ts';
import { EntryNode, type Verdict } from '../catalog/nodes.ts';
import { statusOf } from '../catalog/status.ts';
import type { Policy } from '../policy/policy.ts';
import { isGitDirectory } from './git-directory.ts';
import type { Listable } from './guard.ts';
import { leadsToReadable } from './visible-entries.ts';

/** What one client may know of the entries below one folder, under the folder's spelled and its real path. */
export class VisibilityFilter {
  constructor(
    private readonly policy: Policy,
    private readonly folder: Listable,
    /** The folder's own path among the entries. */
    private readonly start = '',
  ) {}

  /** Whether both judge all files alike. */
  equals({ policy, folder }: VisibilityFilter): boolean {
    return policy === this.policy && folder.path === this.folder.path && folder.real === this.folder.real;
  }

  /** From the folder. */
  relative(path: string): string {
    return this.start === '' ? path : path.slice(this.start.length + 1);
  }

  /** The absolute path by which replies name an entry. */
  spelled(entry: Entry): string {
    return childOf(this.folder.path, this.relative(entry.path));
  }

  real(entry: Entry): string {
    return childOf(this.folder.real, this.relative(entry.path));
  }

  /** Readable, or a folder on the way to something that is. */
  shows(entry: Entry): boolean {
    const verdict = this.#verdict(entry);
    return verdict === 'ancestor' ? leadsToReadable(this.policy, this.real(entry)) : verdict === 'open';
  }

  /** Whether more than its name may be told. */
  isOpen(entry: Entry): boolean {
    return this.#verdict(entry) === 'open';
  }

  #verdict(entry: Entry): Verdict {
    if (this.folder.path !== this.folder.real && this.#judge(this.spelled(entry), entry) === 'hidden') return 'hidden';
    if (!(entry instanceof EntryNode)) return this.#judge(this.real(entry), entry);
    // A policy never changes, and the catalog's entries outlive its snapshots.
    if (entry.judgedBy !== this.policy) {
      entry.verdict = this.#judge(this.real(entry), entry);
      entry.judgedBy = this.policy;
    }
    return entry.verdict;
  }

  #judge(absolute: string, { type }: Entry): Verdict {
    if (type === 'directory') return this.policy.visibilityOf(absolute);
    return this.policy.allows('read', absolute) ? 'open' : 'hidden';
  }
}

/** For a folder's own entries, among which git directories have not been told from other folders. */
export class ShallowFilter extends VisibilityFilter {
  override shows(entry: Entry): boolean {
    return super.shows(entry) && !(entry.type === 'directory' && isGitDirectory(this.real(entry)));
  }
}

/** For the entries of a sketch, which are believed only once they are found in a verified folder. */
export class VerifyingFilter extends VisibilityFilter {
  override shows(entry: Entry): boolean {
    return super.shows(entry) && statusOf(this.real(entry)) !== undefined;
  }
}
