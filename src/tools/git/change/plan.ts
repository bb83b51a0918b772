import type { Executable } from '../../../guard/checked-path.ts';
import type { RunOptions } from '../../../repo/git.ts';
import type { Context, GitReply } from '../context.ts';
import type { StatusEntry } from '../listings.ts';

/** A path that git may write, and what it may put there. */
export interface Target {
  path: string;
  status?: string;
  newMode?: string;
}

/** What a command would do, worked out before it runs. Paths are from the top of the work tree. */
export interface Plan {
  args: string[];
  /** Paths whose entry in the index or in the next commit changes, while the disk stays as it is. */
  entries?: readonly string[];
  /** Whether staged content of `entries` may be lost, so that they must be journalled. */
  replacesEntries?: boolean;
  /** Paths whose entry is set to a version that git has stored, while the disk stays as it is. */
  stored?: readonly Target[];
  /** Paths that git may overwrite with, or remove in favour of, a version that it has stored. */
  checkout?: readonly Target[];
  /** Whether git itself stops at a local change to a tracked file, so that only new paths put anything at risk. */
  sparesChanges?: boolean;
  /** Paths that git removes or moves, with all below them. Built-in protection holds for them in full. */
  removes?: readonly string[];
  /** The uncommitted state of at least `checkout`, where the planner has read it already. */
  dirty?: readonly StatusEntry[];
  /** Other paths that git's summary may name. */
  mentions?: readonly string[];
  /** Whether it switches or rewrites a branch, which concerns the whole repository. */
  movesBranch?: boolean;
  /** What it does that cannot be taken back, as the end of "Let git …?". */
  irreversible?: string;
  /** The folder that git is to make a repository in. Other commands need the right at `cwd`. */
  folder?: Executable;
  options?: RunOptions;
}

export type Changer = (context: Context) => Promise<GitReply>;
