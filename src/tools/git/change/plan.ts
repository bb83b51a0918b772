import type { Executable } from '../../../guard/checked-path.ts';
import type { RunOptions } from '../../../repo/git.ts';
import type { Delta, Extras } from '../../../repo/snapshot.ts';
import type { GitOutput } from '../../../repo/start-git.ts';
import type { Context, GitReply } from '../context.ts';
import type { Scope } from '../scope.ts';

/** A path that git may write, and what it may put there. */
export interface Target {
  path: string;
  status?: string;
  newMode?: string;
}

/** What a command should do, worked out before it runs and checked after. Paths are from the top of the work tree. */
export interface Plan {
  /** With none, git is not run, and only what has changed since the command began is journalled. */
  args: string[];
  /** Paths whose entry in the index or in the next commit changes, while the disk stays as it is. */
  entries?: readonly string[];
  /** Paths whose entry is set to a version that git has stored, while the disk stays as it is. */
  stored?: readonly Target[];
  /** Paths that git may overwrite with, or remove in favour of, a version that it has stored. */
  checkout?: readonly Target[];
  /** Whether git writes just `checkout`, and stops at a local change there. Otherwise it may reset the work tree. */
  sparesChanges?: boolean;
  /** Whether git may merge three ways, and so write under names that it makes up. */
  merges?: boolean;
  /** The pathspecs to which such a reset keeps. */
  within?: readonly string[];
  /** Paths that git removes, moves or fills with the client's content, with all below them. Protection holds in full. */
  removes?: readonly string[];
  /** Those of `removes` that git renames. */
  moves?: readonly { from: string; to: string }[];
  /** Protected paths that move with their folder, unchanged and still protected. */
  carried?: ReadonlySet<string>;
  /** More paths to copy first, of which git will probably write none. */
  nearby?: readonly string[];
  /** Other paths that git's summary may name. */
  mentions?: readonly string[];
  /** Whether it switches or rewrites a branch, which concerns the whole repository. */
  movesBranch?: boolean;
  /** Whether all that the old refs hold stays in the new ones. */
  keepsHistory?: boolean;
  /** Another work tree, which git makes or removes, and the names in it. They have been judged. */
  elsewhere?: { scope: Scope; names: readonly string[] };
  extras?: Extras;
  /** Objects that only `extras` hold. */
  keeps?: readonly string[];
  /** For what undo has no part in: a remote's side, a new clone, or the first half of a command. */
  unrecorded?: boolean;
  /** Runs git in trial, before anything changes. An output ends the command. */
  rehearse?(run: (args?: string[], options?: RunOptions) => Promise<GitOutput>): Promise<GitOutput | undefined>;
  /** Throws to have the command taken back. */
  verify?(delta: Delta): Promise<void>;
  /** The folder that git is to make a repository in. Other commands need the right at `cwd`. */
  folder?: Executable;
  options?: RunOptions;
}

export type Changer = (context: Context) => Promise<GitReply>;
