import type { Policy } from '../policy/policy.ts';
import type { Branch } from './branch.ts';
import type { Entry, ItemType } from './snapshot.ts';
import type { Stamp } from './stamp.ts';

export type Verdict = ReturnType<Policy['sightOf']>;

/** One entry of a folder. There are very many, so each is small, and its path is made only when it is asked for. */
export class Leaf implements Entry {
  /** Whether an ignore rule covers it, or a folder above it. */
  excluded = false;
  /** Excluded, and not tracked. */
  ignored = false;
  stamp: Stamp | undefined = undefined;
  /** Of a folder that the catalog enters. */
  branch: Branch | undefined = undefined;
  /** What the last client's policy said of it. A map beside the entries would cost more than judging them again. */
  verdict: Verdict = 'hidden';
  judgedBy: Policy | undefined = undefined;
  #path: string | undefined = undefined;

  constructor(
    /** The path of its folder, with a closing slash unless that is the root. */
    private readonly above: string,
    readonly name: string,
    readonly type: ItemType,
  ) {}

  get path(): string {
    return (this.#path ??= this.above + this.name);
  }
}
